import Dispatch

/// Runs `body` with a scope whose chains cannot outlive the result, as the tasks of a task group cannot.
///
/// ```swift
/// withCancellationScope { scope in
///     sendHeartbeats().cancelled(with: scope)
///     return upload(file)
/// }
/// ```
///
/// `body` runs as a `then` handler does. When its promise settles, or the result is cancelled, the scope is cancelled.
/// The result gets the outcome of that promise once it and every chain in the scope have ended, cleanup included. An
/// error in one of those chains is that chain's own to handle.
public func withCancellationScope<U: Thenable>(
    file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
    @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (CancellationScope) throws -> U
) -> Promise<U.T> {
    scoped(PromiseHandler(isolation: isolation, body), file: file, line: line)
}

/// Runs `body` on `dispatcher`, or at once if that is `nil`, with a scope whose chains cannot outlive the result.
public func withCancellationScope<U: Thenable>(
    on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: @escaping @Sendable (CancellationScope) throws -> U
) -> Promise<U.T> {
    scoped(PromiseHandler(on: dispatcher, flags: flags, body), file: file, line: line)
}

private func scoped<U: Thenable>(_ body: PromiseHandler<CancellationScope, U>, file: StaticString, line: UInt)
    -> Promise<U.T>
{
    let job = Job(.scope, at: Origin(file: file, line: line))
    let scope = CancellationScope(holding: job)
    let start: PromiseHandler<CancellationScope, U> = body.wrapped { scope, body in
        try Environment(job: job).run { try body(scope) }
    }
    let work = Promise.value(scope, file: file, line: line).then(running: start, file: file, line: line)
    // A second input, which settles with the work. Cancelling the result marks it, and that walk goes on into the scope.
    // Waiting for the work to settle would be too late, as its cleanup may be waiting for the scope's chains.
    let lookout = Promise<Void>(file: file, line: line) { seal in
        seal.listens(for: "the body of withCancellationScope")
        seal.box.editProducer { $0.group = scope.group }
        work.box.observe(claims: false) { seal.fulfill(()) }
    }
    return when(fulfilled: work, lookout, file: file, line: line)
        .map(on: nil, file: file, line: line) { value, _ in value }
        .ensureThen(on: nil, file: file, line: line) { [result = work.box] in
            scope.cancel()
            return job.end(after: result, called: "the end of the chains in a cancelled scope")
        }
}
