internal import CPledge
import Dispatch

/// A time that may be negative. No conversion gives more than a century either way, so a sum of two cannot overflow.
@usableFromInline
typealias Nanoseconds = Int64

extension Nanoseconds {
    @inlinable static var second: Nanoseconds { 1_000_000_000 }

    static var forever: Nanoseconds { 3_155_760_000 * second }

    /// The time since the system started, including any that it has slept.
    static var sinceBoot: Nanoseconds { pledge_nanoseconds_since_boot() }

    init(_ interval: Interval) {
        let (whole, attoseconds) = Swift.min(interval, .forever).components
        self = whole * .second + attoseconds / 1_000_000_000
    }

    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    init(signed duration: Duration) {
        let magnitude = duration < .zero ? .zero - Swift.max(duration, .zero - Interval.forever.duration) : duration
        self = Nanoseconds(Interval(magnitude)) * (duration < .zero ? -1 : 1)
    }

    init(signed interval: DispatchTimeInterval) {
        func negative(_ count: Int, _ unit: (Int) -> DispatchTimeInterval) -> Nanoseconds {
            -Nanoseconds(Interval(unit(Int(clamping: count.magnitude))))
        }
        self =
            switch interval {
            case .seconds(let count) where count < 0: negative(count, DispatchTimeInterval.seconds)
            case .milliseconds(let count) where count < 0: negative(count, DispatchTimeInterval.milliseconds)
            case .microseconds(let count) where count < 0: negative(count, DispatchTimeInterval.microseconds)
            case .nanoseconds(let count) where count < 0: negative(count, DispatchTimeInterval.nanoseconds)
            default: Nanoseconds(Interval(interval))
            }
    }
}
