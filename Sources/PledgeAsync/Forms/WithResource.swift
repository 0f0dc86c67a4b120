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
///   - open: Gives the resource. It is cancelled with the caller, and what it still returns is closed. So that no resource
///     is dropped, an await of a promise and a `withTimeout` inside it ignore that cancellation, and such a `withTimeout`
///     returns a late value. If it throws, there is nothing to close.
///   - close: Gives the resource up, after `body` has ended or been skipped. It is never cancelled.
///   - file: The file for traces to name.
///   - line: The line for traces to name.
///   - body: Uses the resource, in the calling task. It is skipped if that is cancelled while `open` runs.
/// - Returns: What `body` returns, once the resource has been closed.
/// - Throws: What `open` or `body` throws, or `CancellationError` if `body` was skipped.
public nonisolated(nonsending) func withResource<Resource, Output>(
    open: nonisolated(nonsending) () async throws -> Resource, close: nonisolated(nonsending) (Resource) async -> Void,
    file: StaticString = #fileID, line: UInt = #line, _ body: nonisolated(nonsending) (Resource) async throws -> Output
) async throws -> Output {
    try Task.checkCancellation()
    return try await holdingVirtualTime {
        let resource = try await opening(open)
        let job = Job(.scope, at: Origin(file: file, line: line))
        let result: Result<Output, any Error>
        do {
            try Task.checkCancellation()
            result = .success(try await Environment(job: job).run(isolation: #isolation) { try await body(resource) })
        } catch {
            result = .failure(error)
        }
        await job.end(called: "the end of a resource's use")
        try await BodyTask().run(on: #isolation, passesOn: { false }) {
            // No timeout around the resource can cancel this, so no retry inside should give up for one.
            await Environment(deadline: .some(nil)).run(isolation: #isolation) { await close(resource) }
        }
        return try result.get()
    }
}

/// `open` has a task of its own so that the opening can note a cancellation before any handler inside hears of it.
private nonisolated(nonsending) func opening<Resource>(_ open: nonisolated(nonsending) () async throws -> Resource)
    async throws -> Resource
{
    let opening = Opening()
    let passesOn: @Sendable () -> Bool = {
        opening.noteCancellation()
        return true
    }
    var resource: Resource?
    try await BodyTask().run(on: #isolation, passesOn: passesOn) {
        defer { opening.end() }
        resource = try await Environment(opening: opening).run(isolation: #isolation, open)
    }
    return resource!
}
