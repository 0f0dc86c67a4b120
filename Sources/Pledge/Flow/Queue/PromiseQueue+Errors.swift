extension PromiseQueue {
    /// The error of a job that found `maxWaiting` others waiting.
    public struct FullError: Error, Hashable, CustomStringConvertible {
        /// What went wrong, and what to do.
        public let description: String
    }

    /// The error of a job that never started, because a breaker was open.
    public struct OpenError: RetriableError, Hashable, CustomStringConvertible {
        /// What went wrong, and what to do.
        public let description: String

        /// The seconds until the breaker lets a trial through.
        public let retryAfter: Double?

        /// Always true.
        public var isRetriable: Bool { true }

        init(queue: String, timeLeft: Interval) {
            description =
                "Too many jobs have failed in a row, so a breaker of \(queue) is open. Try again in \(timeLeft)."
            // Rounded up, so that a retry never comes too early.
            retryAfter = Interval(seconds: timeLeft.seconds) < timeLeft ? timeLeft.seconds.nextUp : timeLeft.seconds
        }
    }
}
