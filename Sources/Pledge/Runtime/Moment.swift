/// A point in time, by the clock of the code that noted it. So any thread can tell its age, under whatever clock.
@usableFromInline
struct Moment: Sendable {
    /// `nil` for the system's.
    private let clock: (any Timekeeper)?
    private let time: Nanoseconds

    /// The present, moved by `offset`.
    @usableFromInline
    init(after offset: Nanoseconds = 0) {
        clock = virtualTimekeeper
        time = offset >= .forever ? .max : Moment.now(by: clock) + offset
    }

    private init(_ time: Nanoseconds, by clock: (any Timekeeper)?) {
        self.time = time
        self.clock = clock
    }

    /// How long ago it was, which is negative until it has come. One that never comes needs no clock.
    @usableFromInline var age: Nanoseconds { time == .max ? .min : Moment.now(by: clock) - time }

    /// The present, moved by `offset`, by the same clock.
    @usableFromInline
    func renewed(after offset: Nanoseconds) -> Moment {
        Moment(Moment.now(by: clock) + offset, by: clock)
    }

    private static func now(by clock: (any Timekeeper)?) -> Nanoseconds {
        clock.map { min(Nanoseconds($0.now), .forever) } ?? .sinceBoot
    }
}
