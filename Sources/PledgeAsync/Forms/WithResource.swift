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
    return try await holdingVirtualTime(on: isolation) {
        let resource = try await BodyTask().run(on: isolation, cancelledWithCaller: false) {
            let opening = Opening()
            defer { opening.end() }
            return try await Environment(opening: opening).run(isolation: isolation, open)
        }
        let job = Job(.scope, at: Origin(file: file, line: line))
        let result: Result<Output, any Error>
        do {
            try Task.checkCancellation()
            result = .success(try await Environment(job: job).run(isolation: isolation) { try await body(resource) })
        } catch {
            result = .failure(error)
        }
        await job.end(called: "the end of a resource's use", file: file, line: line, isolation: isolation)
        try await BodyTask().run(on: isolation, cancelledWithCaller: false) { await close(resource) }
        return try result.get()
    }
}
