/// The awaits for which an async body is known to be waiting. With them, searches and traces go through that body.
package final class Awaits: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// The box that the body will settle, until the body has returned. A task that it has started may keep this object.
    @exclusivity(unchecked) private var box: AnyBox?
    @exclusivity(unchecked) private var listed: [ObjectIdentifier: Await] = [:]

    /// Call it for a new box that waits for its resolver, before its promise is shared.
    package init(settling box: AnyBox) {
        self.box = box
        super.init()
        box.waitForBody(with: self)
    }

    /// Notes that the body has returned.
    package func close() {
        // These come out of the lock to be released.
        _ = locked {
            defer { listed = [:] }
            return (box.take(), listed)
        }
    }

    func links(limit: Int) -> [Await] {
        locked { Array(listed.values.prefix(limit)) }
    }

    fileprivate func box(waitingFor link: Await) -> AnyBox? {
        locked { listed[ObjectIdentifier(link)] == nil ? nil : box }
    }

    fileprivate func add(_ link: Await) {
        locked {
            if box != nil { listed[ObjectIdentifier(link)] = link }
        }
    }

    /// The caller holds `link`, so this is not its last release.
    fileprivate func remove(_ link: Await) {
        locked { listed[ObjectIdentifier(link)] = nil }
    }
}

/// The link of a task that awaits its source.
///
/// A task inherits its async body from the task that made it, and Swift does not say whether that one waits for it. So an
/// await is *sure* to hold its body up only in the body's own task, or in one that Pledge has made. Any other counts as
/// the body's only once it is cancelled. Then the worst that a mistake can do is to let a cancelled await return before
/// its work has stopped, and the body still does not end before that.
package final class Await: Observer, @unchecked Sendable {  // Sound: adds only constants.
    private let awaits: Awaits?

    let isSure: Bool

    /// Whether a timeout inside the body will end the wait, so that a ring through it ends by itself.
    let hasDeadline: Bool

    /// Claims `source`, and calls `resume` once that is sealed, or once the await has left a ring. One that
    /// `isLeaving` is about to be cancelled, and so holds nothing up yet.
    package init(
        _ source: AnyBox, among awaits: Awaits?, isSure: Bool, hasDeadline: Bool, isLeaving: Bool = false,
        resume: @escaping @Sendable () -> Void
    ) {
        self.awaits = awaits
        self.isSure = isSure
        self.hasDeadline = hasDeadline
        super.init(of: source, claims: true, resume)
        if isSure, !isLeaving { awaits?.add(self) }
        attach()
    }

    override var awaiter: AnyBox? { awaits?.box(waitingFor: self) }

    override func fire() -> Delivery {
        awaits?.remove(self)
        return super.fire()
    }

    /// Cancels the source and returns true, if that can only settle after the body has. The await is listed by now, so of
    /// two threads that close a ring at once, one sees it.
    package func refuseRing() -> Bool {
        guard let box = awaiter, source.isShortlyBelow(box) else { return false }
        // The source may have the last claim on the body's box, which must carry on to throw the refusal.
        let hasClaim = box.borrowClaim()
        defer { if hasClaim { box.returnClaim() } }
        cancel(on: nil)
        return true
    }

    /// Cancels the source, which must be the await's own. It is marked now, and settled on `dispatcher` if there is one.
    package func cancel(on dispatcher: (any Dispatcher)?) {
        guard let awaits else { return source.cancel(on: dispatcher) }
        // Searches do not see the await until its own search begins. If many nested bodies are cancelled at once, each
        // search then covers only those that were searched before it, and the last await of a ring is the one to find it.
        awaits.remove(self)
        Cancellation.cancel(source, settlingOn: dispatcher, before: leaveRingOfMarks, after: leaveOtherRing)
    }

    // A cancelled await waits for the work to stop, unless that work is waiting for the await's own body to stop.

    /// Runs before the hooks, so the cancellation has not gone on into the next body, and the way up is short.
    private func leaveRingOfMarks() -> Delivery {
        awaits?.add(self)
        return source.isInRing(of: \.isMarked) ? leave() : nil
    }

    /// Runs after the hooks, when a box that is still open is work that is never cancelled, as a cleanup is.
    private func leaveOtherRing() -> Delivery {
        let delivery = source.isInShortRing ? leave() : nil
        // The await may have fired before it was listed again.
        if !source.isAwaited(by: self) { awaits?.remove(self) }
        return delivery
    }

    private func leave() -> Delivery {
        source.detach(self) ? fire() : nil
    }
}
