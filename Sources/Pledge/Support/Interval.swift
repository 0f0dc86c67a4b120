import Dispatch

/// A length of time, as exact as `Duration`, which needs iOS 16.
///
/// No conversion traps: NaN and negative values become zero, and huge ones `forever`.
@usableFromInline
package struct Interval: Sendable {
    private static var attosecondsPerSecond: Int64 { 1_000_000_000_000_000_000 }

    package static var zero: Interval { Interval(whole: 0, attoseconds: 0) }

    /// A century. A delay this long or longer never ends; Dispatch's deadlines saturate soon after it.
    package static var forever: Interval { Interval(whole: 3_155_760_000, attoseconds: 0) }

    private let whole: Int64
    private let attoseconds: Int64

    /// `attoseconds` may be up to a second out of range, either way.
    private init(whole: Int64, attoseconds: Int64) {
        let carry: Int64 = attoseconds < 0 ? -1 : attoseconds / Interval.attosecondsPerSecond
        self.whole = whole + carry
        self.attoseconds = attoseconds - carry * Interval.attosecondsPerSecond
    }

    private init(_ count: Int64, perSecond: Int64) {
        let (whole, rest) = max(count, 0).quotientAndRemainder(dividingBy: perSecond)
        self = min(Interval(whole: whole, attoseconds: rest * (Interval.attosecondsPerSecond / perSecond)), .forever)
    }

    package init(seconds: Double) {
        let seconds = seconds > 0 ? min(seconds, Interval.forever.seconds) : 0
        let whole = seconds.rounded(.towardZero)
        self.init(whole: Int64(whole), attoseconds: Int64(((seconds - whole) * 1e18).rounded()))
    }

    @usableFromInline
    package init(_ interval: DispatchTimeInterval) {
        switch interval {
        case .seconds(let count): self.init(Int64(count), perSecond: 1)
        case .milliseconds(let count): self.init(Int64(count), perSecond: 1_000)
        case .microseconds(let count): self.init(Int64(count), perSecond: 1_000_000)
        case .nanoseconds(let count): self.init(Int64(count), perSecond: 1_000_000_000)
        default: self = .forever
        }
    }

    /// Fails for a negative interval.
    package init?(validating interval: DispatchTimeInterval) {
        switch interval {
        case .seconds(..<0), .milliseconds(..<0), .microseconds(..<0), .nanoseconds(..<0): return nil
        default: self.init(interval)
        }
    }

    /// The time since the system started, including any that it has slept.
    static var sinceBoot: Interval { Interval(Nanoseconds.sinceBoot, perSecond: 1_000_000_000) }

    /// How long the system has been awake.
    static var uptime: Interval { Interval(Int64(DispatchTime.now().uptimeNanoseconds), perSecond: 1_000_000_000) }

    var components: (whole: Int64, attoseconds: Int64) { (whole, attoseconds) }

    package var seconds: Double { Double(whole) + Double(attoseconds) / 1e18 }

    package static func + (lhs: Interval, rhs: Interval) -> Interval {
        Interval(whole: lhs.whole + rhs.whole, attoseconds: lhs.attoseconds + rhs.attoseconds)
    }

    /// The difference, or zero if that would be negative.
    package static func - (lhs: Interval, rhs: Interval) -> Interval {
        max(Interval(whole: lhs.whole - rhs.whole, attoseconds: lhs.attoseconds - rhs.attoseconds), .zero)
    }
}

extension Interval: CustomStringConvertible {
    /// The time as a trace gives it, rounded up to a millisecond or from ten seconds on to a second.
    @usableFromInline
    package var description: String {
        let milliseconds = whole * 1_000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000
        let isCoarse = milliseconds >= 10_000 || milliseconds % 1_000 == 0
        return isCoarse ? "\((milliseconds + 999) / 1_000) s" : "\(milliseconds) ms"
    }
}

extension Interval: Comparable {
    @usableFromInline
    package static func < (lhs: Interval, rhs: Interval) -> Bool {
        (lhs.whole, lhs.attoseconds) < (rhs.whole, rhs.attoseconds)
    }
}

@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
extension Interval {
    @usableFromInline
    package init(_ duration: Duration) {
        let (whole, attoseconds) = min(max(duration, .zero), Interval.forever.duration).components
        self.init(whole: whole, attoseconds: attoseconds)
    }

    /// Fails for a negative duration.
    package init?(validating duration: Duration) {
        guard duration >= .zero else { return nil }
        self.init(duration)
    }

    package var duration: Duration { Duration(secondsComponent: whole, attosecondsComponent: attoseconds) }
}
