import Dispatch

extension PromiseQueue {
    /// One condition for a job to start. Each amount and time must be above zero, or every job fails with
    /// ``PromiseError/badInput``.
    public struct Limit: Sendable {
        let rule: Admission.Rule

        private init(_ rule: Admission.Rule) {
            self.rule = rule
        }

        init(_ kind: Admission.Rule.Kind, _ amount: Int = 1, _ span: Interval = .forever) {
            rule = Admission.Rule(kind: kind, amount: amount, span: span)
        }

        /// The same limit, for each `key:` apart. Jobs with no key share one.
        ///
        /// A key that waits for its own limits holds up no other. One with no job, open window or recent failure takes no
        /// memory.
        public var perKey: Limit {
            Limit(Admission.Rule(kind: rule.kind, amount: rule.amount, span: rule.span, isPerKey: true))
        }

        /// At most `limit` jobs are under way.
        public static func concurrently(_ limit: Int) -> Limit { Limit(.places, limit) }

        /// No window of `period` has more than `count` starts. Each start keeps a timer that long.
        @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
        public static func starts(_ count: Int, per period: Duration) -> Limit {
            Limit(.starts, count, Interval(period))
        }

        /// No window of `period` has more than `count` starts, on every system.
        @_disfavoredOverload
        public static func starts(_ count: Int, per period: DispatchTimeInterval) -> Limit {
            Limit(.starts, count, Interval(period))
        }

        /// The jobs that start in any window of `period` have a `cost:` of at most `budget` together.
        ///
        /// Only a higher priority passes a costly job that waits for this.
        @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
        public static func cost(_ budget: Int, per period: Duration) -> Limit { Limit(.cost, budget, Interval(period)) }

        /// The jobs that start in any window of `period` have a `cost:` of at most `budget` together, on every system.
        @_disfavoredOverload
        public static func cost(_ budget: Int, per period: DispatchTimeInterval) -> Limit {
            Limit(.cost, budget, Interval(period))
        }

        /// A job that fails with a ``RetriableError/retryAfter`` holds back all starts for that long, up to `ceiling`.
        @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
        public static func retryAfter(ceiling: Duration) -> Limit { Limit(.retryAfter, 1, Interval(ceiling)) }

        /// A job that fails with a ``RetriableError/retryAfter`` holds back all starts for that long, on every system.
        @_disfavoredOverload
        public static func retryAfter(ceiling: DispatchTimeInterval) -> Limit {
            Limit(.retryAfter, 1, Interval(ceiling))
        }

        /// After `failures` in a row, new and waiting jobs fail at once with ``PromiseQueue/OpenError`` for `span`.
        ///
        /// Then one job goes as a trial while the others wait. Its success closes the breaker, its failure opens it again,
        /// and otherwise the next job is the trial. A key that has no job for another `span` starts afresh.
        ///
        /// A failure is a retriable error with no `retryAfter`. A row of them lapses `span` after its last, except for jobs
        /// that are under way then. An error that is not retriable counts as a success. A cancelled job, and one from before
        /// the opening, count for nothing. A trial that never ends holds up the others, so give each job a timeout.
        @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
        public static func breaker(failures: Int, for span: Duration) -> Limit {
            Limit(.breaker, failures, Interval(span))
        }

        /// After `failures` in a row, jobs fail at once with ``PromiseQueue/OpenError`` for `span`, on every system.
        @_disfavoredOverload
        public static func breaker(failures: Int, for span: DispatchTimeInterval) -> Limit {
            Limit(.breaker, failures, Interval(span))
        }
    }
}
