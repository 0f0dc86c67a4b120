import Dispatch

#if canImport(Glibc)
    import Glibc
#elseif canImport(Musl)
    import Musl
#else
    import Darwin
#endif

/// How long a retry waits between attempts.
public struct Backoff: Sendable {
    /// An attempt that has failed. Its number counts from 1, and `elapsed` from the start of the first.
    private typealias Failure = (attempt: Int, error: any Error, elapsed: Interval)

    /// The usual backoffs are plain numbers, so that making one for each call allocates nothing.
    private enum Rule {
        case growing(from: Interval, by: Double, to: Interval, jitter: Double)

        /// Gives the wait after a failure, or `nil` to give up.
        case custom(@Sendable (Failure) throws(BadArgument) -> Interval?)
    }

    private let rule: Rule
    private var problem: StaticString?

    /// No attempt starts later than this after the first.
    private var span: Interval = .forever

    /// The longest wait that an error may ask for, or `nil` if what errors ask is ignored.
    private var longestAsked: Interval?

    /// That of a retry which names none.
    static var standard: Backoff {
        let own = growing(from: Interval(seconds: 0.1), by: 2, to: Interval(seconds: 10), jitter: 0.5)
        return own.obeyingErrors(upTo: Interval(seconds: 60))
    }

    private init(_ rule: Rule) {
        self.rule = rule
    }

    private init(delay: @escaping @Sendable (Failure) throws(BadArgument) -> Interval?) {
        rule = .custom(delay)
    }

    /// A wait of `delay` every time.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public static func constant(_ delay: Duration) -> Backoff {
        exponential(delay, factor: 1)
    }

    /// A wait of `delay` every time, on every system.
    @_disfavoredOverload
    public static func constant(_ delay: DispatchTimeInterval) -> Backoff {
        exponential(delay, factor: 1)
    }

    /// A wait that grows with each attempt.
    ///
    /// - Parameters:
    ///   - initial: The wait after the first attempt.
    ///   - factor: What each later wait is multiplied by; at least 1.
    ///   - ceiling: The longest wait, or `nil` for no limit.
    ///   - jitter: The largest fraction, from 0 to 1, to take off each wait at random, so that clients spread out.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public static func exponential(
        _ initial: Duration, factor: Double = 2, ceiling: Duration? = nil, jitter: Double = 0
    ) -> Backoff {
        growing(from: Interval(initial), by: factor, to: ceiling.map { Interval($0) } ?? .forever, jitter: jitter)
    }

    /// A wait that grows by `factor` with each attempt, on every system.
    @_disfavoredOverload
    public static func exponential(
        _ initial: DispatchTimeInterval, factor: Double = 2, ceiling: DispatchTimeInterval? = nil, jitter: Double = 0
    ) -> Backoff {
        growing(from: Interval(initial), by: factor, to: Interval(ceiling ?? .never), jitter: jitter)
    }

    /// The wait that `delay` gives for an attempt's number, counting from 1, and its error. With `nil`, `retry` gives up
    /// with that error.
    ///
    /// ```swift
    /// Backoff.custom { attempt, error in error is URLError ? .seconds(attempt) : nil }
    /// ```
    ///
    /// `delay` runs on the thread that rejected. It is not asked after the last attempt, or about an error that `if:`
    /// has refused.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public static func custom(_ delay: @escaping @Sendable (_ attempt: Int, _ error: any Error) -> Duration?) -> Backoff
    {
        Backoff { delay($0.attempt, $0.error).map { Interval($0) } }
    }

    /// The wait that `delay` gives for an attempt's number and its error, on every system.
    @_disfavoredOverload
    public static func custom(
        _ delay: @escaping @Sendable (_ attempt: Int, _ error: any Error) -> DispatchTimeInterval?
    ) -> Backoff {
        Backoff { delay($0.attempt, $0.error).map { Interval($0) } }
    }

    /// Waits as long as a ``RetriableError`` asks, such as an `HTTPStatusError` with a `Retry-After`.
    ///
    /// ```swift
    /// retry(attempts: 4, backoff: .retryAfter(otherwise: .exponential(.seconds(1)), ceiling: .seconds(60))) {
    ///     session.dataTask(.promise, with: request).validate()
    /// }
    /// ```
    ///
    /// - Parameters:
    ///   - otherwise: The backoff after an error that asks for nothing, or for less.
    ///   - ceiling: The longest wait to agree to. If an error asks for more, or for more than a year, the retry gives up
    ///     with that error.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public static func retryAfter(otherwise: Backoff, ceiling: Duration) -> Backoff {
        otherwise.obeyingErrors(upTo: Interval(ceiling))
    }

    /// The wait that an error asks for, but at least that of `otherwise`, on every system.
    @_disfavoredOverload
    public static func retryAfter(otherwise: Backoff, ceiling: DispatchTimeInterval) -> Backoff {
        otherwise.obeyingErrors(upTo: Interval(ceiling))
    }

    /// This backoff, except after an error for which `choose` gives another. The span of `within` holds for both.
    ///
    /// ```swift
    /// Backoff.exponential(.seconds(1)).overridden { $0 is Maintenance ? .constant(.seconds(600)) : nil }
    /// ```
    public func overridden(by choose: @escaping @Sendable (any Error) -> Backoff?) -> Backoff {
        var backoff = Backoff { failure throws(BadArgument) in
            try (choose(failure.error) ?? self).wait(after: failure.attempt, failure.error, elapsed: failure.elapsed)
        }
        backoff.problem = problem
        backoff.span = span
        return backoff
    }

    /// This backoff, which gives up with the last error when the next attempt would start later than `span` after the
    /// first. It does not cut an attempt short. A negative span is ``PromiseError/badInput``.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public func within(_ span: Duration) -> Backoff {
        limited(to: Interval(validating: span))
    }

    /// This backoff, which starts no attempt later than `span` after the first, on every system.
    @_disfavoredOverload
    public func within(_ span: DispatchTimeInterval) -> Backoff {
        limited(to: Interval(validating: span))
    }

    /// Checks the backoff before the first attempt, and gives the time if it may need to know when that began.
    @usableFromInline
    func begin() throws(BadArgument) -> Interval? {
        if let problem { throw BadArgument(problem.description) }
        if case .growing = rule, span >= .forever { return nil }
        return currentTimekeeper.now
    }

    /// The wait after an attempt that has failed, or `nil` to give up.
    func wait(after attempt: Int, _ error: any Error, elapsed: Interval) throws(BadArgument) -> Interval? {
        if let problem { throw BadArgument(problem.description) }
        var wait = try ownWait(after: (attempt, error, elapsed))
        if let longestAsked, let asked = (error as? any RetriableError)?.retryAfter.map(Interval.init(seconds:)) {
            guard asked <= longestAsked else { return nil }
            wait = max(wait ?? .zero, asked)
        }
        guard let wait else { return nil }
        return span < .forever && elapsed + wait > span ? nil : wait
    }

    private func ownWait(after failure: Failure) throws(BadArgument) -> Interval? {
        switch rule {
        case .custom(let delay):
            return try delay(failure)
        case .growing(let initial, let factor, let ceiling, let jitter):
            let growth = pow(factor, Double(failure.attempt - 1))
            let full = min(growth == 1 ? initial : Interval(seconds: initial.seconds * growth), ceiling)
            if jitter == 0 || full >= .forever { return full }
            return Interval(seconds: full.seconds * (1 - jitter * currentTimekeeper.randomFraction()))
        }
    }

    private func obeyingErrors(upTo ceiling: Interval) -> Backoff {
        var backoff = self
        backoff.longestAsked = min(ceiling, Interval(seconds: 365 * 86_400))
        return backoff
    }

    private func limited(to span: Interval?) -> Backoff {
        var backoff = self
        if span == nil { backoff.problem = "the span of a backoff must not be negative" }
        backoff.span = min(self.span, span ?? .zero)
        return backoff
    }

    private static func growing(from initial: Interval, by factor: Double, to ceiling: Interval, jitter: Double)
        -> Backoff
    {
        var backoff = Backoff(.growing(from: initial, by: factor, to: ceiling, jitter: jitter))
        if !(factor >= 1) { backoff.problem = "the factor of a backoff must be at least 1" }
        if !(0...1).contains(jitter) { backoff.problem = "the jitter of a backoff must be from 0 to 1" }
        return backoff
    }
}
