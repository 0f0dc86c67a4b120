/// A load or a batch, as the faces of its tool see it.
@usableFromInline
package protocol SharedWork: Load {
    /// What its callers wait for. If the work has a box, this relays that.
    var awaited: Awaited { get }

    /// Takes a cancelled caller out. This runs no foreign code.
    func dismiss(_ caller: Caller) -> Load.Dismissal
}

/// What the callers of one load wait for, as traces show it.
@usableFromInline
package struct Awaited: Sendable {
    let producer: Producer = Producer()

    /// The work of `box`, a new one that will adopt it, or if that is `nil`, of a task.
    init(_ box: AnyBox?) {
        box?.begin(waitingFor: .work)
        // Traces pass through to a box, and so show this name only for a task.
        producer.activity = Activity(name: "a task", cause: ObjectIdentifier(producer))
        producer.relayed = box
    }
}

extension SharedWork {
    /// Stops work that its machine has given up. Until it has returned, it holds `job`.
    func stop(holding job: Job? = nil, for origin: Origin) {
        context.stop(holding: job, for: origin)
        if let box = awaited.producer.relayed { Cancellation.cancel(box) }
    }
}
