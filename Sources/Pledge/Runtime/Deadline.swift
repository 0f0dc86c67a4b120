/// The time limit of one `withTimeout`, as the code inside it sees it. It travels in that code's environment.
package final class Deadline: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// Whichever came first of the closure's return and its alarm.
    package enum Ending {
        case returned, timedOut

        /// The alarm rang early, as its virtual clock ended. That is a cancellation and no timeout.
        case clockEnded
    }

    package let time: Interval
    private var lockedEnding: Ending?

    /// The deadline around this one, if that is earlier.
    private var earlier: Deadline?

    /// The time until the first deadline around the caller. One that has ended does not count: the caller has outlived it.
    package static var timeLeft: Interval? {
        Environment.active?.deadline?.first.map { $0.time - currentTimekeeper.now }
    }

    package init(at time: Interval, inside outer: Environment?) {
        self.time = time
        earlier = outer?.deadline?.first.flatMap { $0.time < time ? $0 : nil }
    }

    package var ending: Ending? { locked { lockedEnding } }

    private var first: Deadline? {
        let (hasEnded, earlier) = locked { (lockedEnding != nil, self.earlier) }
        if hasEnded { return nil }
        return earlier?.ending == nil ? earlier ?? self : self
    }

    /// Only the first call counts.
    package func end(as ending: Ending) {
        locked {
            lockedEnding = lockedEnding ?? ending
            earlier = nil
        }
    }
}
