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
///   - backoff: The wait between attempts. By default it doubles from 100 ms to 10 s, less up to half at random, and
///     obeys an error's ``RetriableError/retryAfter`` of up to a minute.
///   - shouldRetry: Whether an error is worth another attempt. By default each is, unless it is a ``RetriableError`` that
///     says not. It runs on the thread that rejected.
///   - onRetry: Told before each wait of the attempt that failed, its error and the wait. It runs on that thread too.
///   - file: The file for reports to name.
///   - line: The line for reports to name.
///   - isolation: The actor where the call is written.
///   - body: Starts one attempt.
/// - Returns: A promise of the first value, or of the last error.
public func retry<U: Thenable>(
    attempts: Int, backoff: Backoff? = nil,
    if shouldRetry: (@Sendable (any Error) -> Bool)? = nil,
    onRetry: (@Sendable (_ attempt: Int, _ error: any Error, _ seconds: Double) -> Void)? = nil,
    file: StaticString = #fileID,
    line: UInt = #line, isolation: (any Actor)? = #isolation,
    @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
) -> Promise<U.T> {
    retry(
        PromiseHandler(isolation: isolation, body), attempts: attempts, backoff: backoff, shouldRetry: shouldRetry,
        onRetry: onRetry, at: Origin(.retry, file: file, line: line))
}

/// Calls `body` up to `attempts` times on `dispatcher`, or if that is `nil`, at once and then on the settling thread.
public func retry<U: Thenable>(
    attempts: Int, backoff: Backoff? = nil,
    if shouldRetry: (@Sendable (any Error) -> Bool)? = nil,
    onRetry: (@Sendable (_ attempt: Int, _ error: any Error, _ seconds: Double) -> Void)? = nil,
    on dispatcher: (any Dispatcher)?,
    flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: @escaping @Sendable () throws -> U
) -> Promise<U.T> {
    retry(
        PromiseHandler(on: dispatcher, flags: flags, body), attempts: attempts, backoff: backoff,
        shouldRetry: shouldRetry, onRetry: onRetry, at: Origin(.retry, file: file, line: line))
}

private func retry<U: Thenable>(
    _ body: PromiseHandler<Void, U>, attempts: Int, backoff: Backoff?, shouldRetry: (@Sendable (any Error) -> Bool)?,
    onRetry: (@Sendable (Int, any Error, Double) -> Void)?, at origin: Origin
) -> Promise<U.T> {
    do {
        let policy = try RetryPolicy(attempts: attempts, backoff: backoff, shouldRetry: shouldRetry)
        return Attempts(of: body, by: policy, onRetry: onRetry, at: origin)
            .attempt(1, after: Promise(settled: .success(()), origin: origin))
    } catch {
        return Promise(error: error.reported(at: origin), origin: origin)
    }
}

/// The attempts of one call of `retry`.
private final class Attempts<U: Thenable>: Sendable {
    private let body: PromiseHandler<Void, U>
    private let policy: RetryPolicy
    private let onRetry: (@Sendable (Int, any Error, Double) -> Void)?
    private let origin: Origin

    init(
        of body: PromiseHandler<Void, U>, by policy: RetryPolicy,
        onRetry: (@Sendable (Int, any Error, Double) -> Void)?, at origin: Origin
    ) {
        self.body = body
        self.policy = policy
        self.onRetry = onRetry
        self.origin = origin
    }

    /// Each attempt adopts the next, and adoptions collapse, so any number of them takes constant memory.
    func attempt(_ number: Int, after pause: Promise<Void>) -> Promise<U.T> {
        let work = pause.then(at: origin.with(.then), running: body)
        return work.step(at: origin, .recovery(.allErrorsExceptCancellation)) { [self] outcome in
            guard let rejection = outcome.rejection else { return .settle(outcome) }
            guard let delay = try policy.wait(after: number, failedWith: rejection.observe(), at: origin) else {
                return .settle(.failure(rejection.renewed()))
            }
            onRetry?(number, rejection.error, delay.seconds)
            let gate = Promise<Void>(origin: origin)
            let pause = delay > .zero ? gate.delay(by: delay, at: origin.with(.delay)) : gate
            return .start(attempt(number + 1, after: pause), gate: gate.box)
        }
    }
}

extension RetryPolicy {
    /// Like `wait(after:failedWith:timeLeft:)`, but reports a backoff that turns out to be invalid.
    package func wait(after attempt: Int, failedWith error: any Error, timeLeft: Interval? = nil, at origin: Origin)
        throws
        -> Interval?
    {
        do { return try wait(after: attempt, failedWith: error, timeLeft: timeLeft) } catch {
            throw error.reported(at: origin)
        }
    }
}
