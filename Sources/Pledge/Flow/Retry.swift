import Dispatch

/// Calls `body` until the promise that it returns is fulfilled, up to `attempts` times.
///
/// ```swift
/// retry(attempts: 3, backoff: .exponential(.seconds(1))) { api.loadFeed() }
/// ```
///
/// `body` runs as a `then` handler does, the first time too, and must start fresh work. Cancellation is never retried,
/// and cancelling the result stops the attempt or the wait that is under way.
///
/// - Parameters:
///   - attempts: The most calls to make. Below 1, the result rejects with ``PromiseError/badInput``.
///   - backoff: The wait between attempts.
///   - shouldRetry: Whether an error is worth another attempt. It runs on the thread that rejected.
///   - file: The file for reports to name.
///   - line: The line for reports to name.
///   - isolation: The actor where the call is written.
///   - body: Starts one attempt.
/// - Returns: A promise of the first value, or of the last error.
public func retry<U: Thenable>(
    attempts: Int, backoff: Backoff = .constant(DispatchTimeInterval.seconds(0)),
    if shouldRetry: @escaping @Sendable (any Error) -> Bool = { _ in true }, file: StaticString = #fileID,
    line: UInt = #line, isolation: (any Actor)? = #isolation,
    @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
) -> Promise<U.T> {
    RetryPolicy(attempts: attempts, backoff: backoff, shouldRetry: shouldRetry)
        .run(PromiseHandler(isolation: isolation, body), at: Origin(.retry, file: file, line: line))
}

/// Calls `body` up to `attempts` times on `dispatcher`, or if that is `nil`, at once and then on the settling thread.
public func retry<U: Thenable>(
    attempts: Int, backoff: Backoff = .constant(DispatchTimeInterval.seconds(0)),
    if shouldRetry: @escaping @Sendable (any Error) -> Bool = { _ in true }, on dispatcher: (any Dispatcher)?,
    flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: @escaping @Sendable () throws -> U
) -> Promise<U.T> {
    RetryPolicy(attempts: attempts, backoff: backoff, shouldRetry: shouldRetry)
        .run(PromiseHandler(on: dispatcher, flags: flags, body), at: Origin(.retry, file: file, line: line))
}

/// Decides whether and when to try again, for one call of `retry` or `withRetry`.
package final class RetryPolicy: Sendable {
    private let attempts: Int
    private let backoff: Backoff
    private let shouldRetry: @Sendable (any Error) -> Bool
    private let start: Interval = currentTimekeeper.now

    package init(attempts: Int, backoff: Backoff, shouldRetry: @escaping @Sendable (any Error) -> Bool) {
        self.attempts = attempts
        self.backoff = backoff
        self.shouldRetry = shouldRetry
    }

    package var isValid: Bool { attempts >= 1 && backoff.isValid }

    /// The wait after the attempt with this number, counting from 1, or `nil` to give up.
    package func wait(after attempt: Int, failedWith error: any Error) throws -> Interval? {
        guard attempt < attempts, !error.isCancelled, shouldRetry(error) else { return nil }
        return try backoff.wait(after: attempt, error, elapsed: currentTimekeeper.now - start)
    }

    fileprivate func run<U: Thenable>(_ body: PromiseHandler<Void, U>, at origin: Origin) -> Promise<U.T> {
        guard isValid else { return Promise(error: PromiseError.badInput, origin: origin) }
        return attempt(1, of: body, after: Promise(settled: .success(()), origin: origin), at: origin)
    }

    /// Each attempt adopts the next, and adoptions collapse, so any number of them takes constant memory.
    private func attempt<U: Thenable>(
        _ number: Int, of body: PromiseHandler<Void, U>, after pause: Promise<Void>, at origin: Origin
    ) -> Promise<U.T> {
        let work = pause.then(at: origin.with(.then), running: body)
        return work.step(at: origin, .recovery(.allErrorsExceptCancellation)) { [self] outcome in
            guard let rejection = outcome.rejection else { return .settle(outcome) }
            guard let delay = try wait(after: number, failedWith: rejection.observe()) else {
                return .settle(.failure(rejection.renewed()))
            }
            let gate = Promise<Void>(origin: origin)
            let pause = delay > .zero ? gate.delay(by: delay, at: origin.with(.delay)) : gate
            return .start(attempt(number + 1, of: body, after: pause, at: origin), gate: gate.box)
        }
    }
}
