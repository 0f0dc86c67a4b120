import Pledge

/// Opens a resource, uses it, and closes it exactly once, wherever a cancellation or a timeout lands.
///
/// ```swift
/// let names = try await withResource(open: { try await db.connect() }, close: { await $0.close() }) { connection in
///     try await connection.names()
/// }
/// ```
///
/// All three closures run on the caller's actor, with its task-locals and priority.
///
/// - Parameters:
///   - open: Gives the resource. It is skipped if the task is cancelled already, and otherwise never cancelled. If it
///     throws, there is nothing to close. A `withTimeout` inside it returns a late value, so that this is closed too.
///   - close: Gives the resource up, after `body` has ended or been skipped. It is never cancelled.
///   - file: The file for traces to name.
///   - line: The line for traces to name.
///   - isolation: The caller's actor.
///   - body: Uses the resource, in the calling task. It is skipped if that is cancelled while `open` runs.
/// - Returns: What `body` returns, once the resource has been closed.
/// - Throws: What `open` or `body` throws, or `CancellationError` if `body` was skipped.
public func withResource<Resource, Output>(
    open: nonisolated(nonsending) () async throws -> Resource, close: nonisolated(nonsending) (Resource) async -> Void,
    file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) (Resource) async throws -> Output
) async throws -> Output {
    try Task.checkCancellation()
    let resource = try await withoutCancellation(on: isolation) {
        let opening = Opening()
        defer { opening.end() }
        return try await Environment(opening: opening).run(isolation: isolation) {
            // A closure keeps its function's isolation only if it captures that.
            _ = isolation
            return try await open()
        }
    }
    var stopping: Remainder?
    let result: Result<Output, any Error>
    do {
        try Task.checkCancellation()
        let use: nonisolated(nonsending) () async throws -> Output = {
            _ = isolation
            return try await body(resource)
        }
        result = .success(try await AsyncBody().run(on: isolation, use) { stopping = $0 })
    } catch {
        result = .failure(error)
    }
    await stopping?.waitForEnd(called: "the end of a resource's use", file: file, line: line)
    try await withoutCancellation(on: isolation) {
        _ = isolation
        await close(resource)
    }
    return try result.get()
}

/// Runs `body` as an async body that the caller's cancellation cannot reach.
private func withoutCancellation<Output>(
    on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await BodyTask().run(on: isolation, cancelledWithCaller: false) {
        try await AsyncBody(isUncancellable: true).run(on: isolation, body)
    }
}
