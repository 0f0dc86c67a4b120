import Pledge

/// Calls `body` in the calling task until it returns a value, up to `attempts` times.
///
/// ```swift
/// let feed = try await withRetry(attempts: 3, backoff: .exponential(.seconds(1))) { try await api.feed() }
/// ```
///
/// A cancelled task makes no more attempts, and a cancellation is never retried, whoever caused it. Inside a `withTimeout`,
/// this gives up at once if the next attempt would start after the deadline.
///
/// - Parameters:
///   - attempts: The most calls to make. Below 1, this throws `PromiseError.badInput`.
///   - backoff: The wait between attempts. By default it doubles from 100 ms to 10 s, less up to half at random, and
///     obeys an error's `retryAfter` of up to a minute.
///   - shouldRetry: Whether an error is worth another attempt. By default each is, unless it is a `RetriableError` that
///     says not.
///   - onRetry: Told before each wait of the attempt that failed, its error and the wait. It runs on the caller's actor.
///   - file: The file for traces to name.
///   - line: The line for traces to name.
///   - body: One attempt. It runs on the caller's actor.
/// - Returns: The first value.
/// - Throws: The last error, or `CancellationError` if the task is cancelled between attempts.
@inlinable
@_disfavoredOverload  // So that a function of the user's with this name is the one that their calls get.
public nonisolated(nonsending) func withRetry<Output>(
    attempts: Int, backoff: Backoff? = nil, if shouldRetry: (@Sendable (any Error) -> Bool)? = nil,
    onRetry: ((_ attempt: Int, _ error: any Error, _ seconds: Double) -> Void)? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    let policy: RetryPolicy
    do { policy = try RetryPolicy(attempts: attempts, backoff: backoff, shouldRetry: shouldRetry) } catch {
        throw error.reported(at: Origin(file: file, line: line))
    }
    return try await holdingVirtualTime {
        var attempt = 1
        while true {
            try Task.checkCancellation()
            do { return try await body() } catch {
                try await policy.pause(after: attempt, failedWith: error, onRetry: onRetry, file: file, line: line)
            }
            attempt += 1
        }
    }
}

extension RetryPolicy {
    /// Waits until the next attempt is due, or throws if there is to be none.
    @usableFromInline
    nonisolated(nonsending) func pause(
        after attempt: Int, failedWith error: any Error, onRetry: ((Int, any Error, Double) -> Void)?,
        file: StaticString,
        line: UInt
    ) async throws {
        let origin = Origin(file: file, line: line)
        guard !Task.isCancelled,
            let wait = try wait(after: attempt, failedWith: error, timeLeft: Deadline.timeLeft, at: origin)
        else { throw error }
        onRetry?(attempt, error, wait.seconds)
        if wait > .zero { try await sleep(for: wait, at: origin) } else { await Task.yield() }
    }
}
