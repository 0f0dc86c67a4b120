/// A box or a waiting task, as traces and the watch see it. They can read it, and nothing else.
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

    /// Empty at the top of a chain, and for a box that waits for its own handler.
    let sources: [Source]

    /// Whether the handler that will settle the box is waiting for its dispatcher.
    let isQueued: Bool

    var activity: Activity? { if case .resolver(let activity) = wait { activity } else { nil } }
}
