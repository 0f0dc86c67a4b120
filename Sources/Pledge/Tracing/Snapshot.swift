/// A box, as traces and the watch see it. They can read it, and nothing else.
protocol Traced: AnyObject, Sendable {
    var origin: Origin { get }
    var isSealed: Bool { get }
    var snapshot: Snapshot { get }
}

/// What a pending box is waiting for at one moment.
struct Snapshot {
    enum Wait {
        /// The step before it.
        case step

        /// The promise that its closure returned.
        case adoption(Shortcut)

        /// The cleanup of `ensureThen`.
        case cleanup

        /// Several inputs: this many, unless they are started as they are needed.
        case join(count: Int?)

        /// One input, for this much longer.
        case timeout(Interval)

        case timer(Interval)
        case resolver(Activity)
        case never
    }

    /// A pending box that is waited for, with its number among the inputs of a join.
    struct Source {
        let box: any Traced
        let number: Int
    }

    let label: Label?
    let wait: Wait

    /// Empty at the top of a chain, unless an async body there awaits a box, and for a box that waits for its own handler.
    let sources: [Source]

    /// Whether the handler that will settle the box is waiting for its dispatcher.
    let isQueued: Bool

    var activity: Activity? { if case .resolver(let activity) = wait { activity } else { nil } }
}

/// What a resolver has said that its work is.
struct Activity {
    var name: String?

    /// Whether it is no fault if the work takes for ever, or is dropped.
    var isOptional: Bool = false

    /// The queue that the box waits in, if any. All who wait in one queue have one cause.
    var queue: ObjectIdentifier?
}

/// What traces remember of the boxes that an adoption has dropped, the outermost first.
struct Shortcut {
    struct Stop {
        let origin: Origin
        let label: Label?
    }

    private static var limit: Int { 8 }

    private(set) var stops: [Stop] = []

    /// Whether stops before the last have been left out.
    private(set) var isAbridged: Bool = false

    /// This shortcut, then one more box, then `inner`.
    func continued(through stop: Stop?, by inner: Shortcut) -> Shortcut {
        var whole = self
        if let stop { whole.append(stop) }
        for stop in inner.stops { whole.append(stop) }
        if inner.isAbridged { whole.isAbridged = true }
        return whole
    }

    private mutating func append(_ stop: Stop) {
        // The rounds of a poll have one place, and are added once.
        if stops.contains(where: { $0.origin.isSamePlace(as: stop.origin) && $0.label?.name == stop.label?.name }) {
            return
        }
        if stops.count == Shortcut.limit {
            stops.removeLast()
            isAbridged = true
        }
        stops.append(stop)
    }
}
