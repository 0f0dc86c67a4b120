/// Decides whether and when to try again, for one call of `retry` or `withRetry`. It never changes, so it needs no lock.
@usableFromInline @frozen
package struct RetryPolicy: Sendable {
    @usableFromInline let attempts: Int
    @usableFromInline let backoff: Backoff?
    @usableFromInline let shouldRetry: (@Sendable (any Error) -> Bool)?

    /// When the first attempt began, if the backoff needs to know.
    @usableFromInline let start: Interval?

    @inlinable
    package init(attempts: Int, backoff: Backoff?, shouldRetry: (@Sendable (any Error) -> Bool)?) throws(BadArgument) {
        if attempts < 1 { throw BadArgument("attempts is \(attempts), and must be at least 1") }
        self.attempts = attempts
        self.backoff = backoff
        self.shouldRetry = shouldRetry
        start = try backoff?.begin()
    }

    /// The wait after the attempt with this number, counting from 1, or `nil` to give up. No attempt starts when `timeLeft`
    /// has run out.
    package func wait(after attempt: Int, failedWith error: any Error, timeLeft: Interval? = nil) throws(BadArgument)
        -> Interval?
    {
        guard attempt < attempts, !error.isCancelled, shouldRetry?(error) ?? error.mayBeRetried else { return nil }
        let elapsed = start.map { currentTimekeeper.now - $0 } ?? .zero
        guard let wait = try (backoff ?? .standard).wait(after: attempt, error, elapsed: elapsed) else { return nil }
        if let timeLeft, wait >= timeLeft { return nil }
        return wait
    }
}
