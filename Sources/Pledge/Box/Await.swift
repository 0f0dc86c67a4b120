/// The awaits for which an async body is known to be waiting. With them, searches and traces go through that body.
///
/// Cancelled awaits that are still waiting search for a ring, one after another. Each is hidden from the moment that its
/// cancellation is certain until its own search begins. So a search never covers what is still to be searched, however
/// many nested bodies are cancelled together, and the last await of a ring is the one to find it.
package final class Awaits: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    private struct Entry {
        let link: Await

        /// Whether marking the body's box makes certain that the await will be cancelled, and will search.
        let hidesOnMark: Bool
    }

    /// The box that the body will settle, until the body has returned. A task that it has started may keep this object.
    private var box: AnyBox?
    private var listed: [ObjectIdentifier: Entry] = [:]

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

    /// Up to `limit` of the awaits, with `nil` for each that is hidden.
    func links(limit: Int) -> [Link?] {
        locked { listed.values.prefix(limit).map { isShown($0) ? $0.link : nil } }
    }

    fileprivate func box(waitingFor link: Await) -> AnyBox? {
        locked { listed[ObjectIdentifier(link)].map(isShown) == true ? box : nil }
    }

    private func isShown(_ entry: Entry) -> Bool {
        !entry.hidesOnMark || box?.isMarked == false
    }

    fileprivate func add(_ link: Await, hidesOnMark: Bool) {
        locked {
            if box != nil { listed[ObjectIdentifier(link)] = Entry(link: link, hidesOnMark: hidesOnMark) }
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
/// the body's only once it is cancelled. A mistake then refuses nothing. It ends a wait for cancelled work early, and
/// keeps the body from ending before that work has.
package final class Await: Observer, @unchecked Sendable {  // Sound: adds only constants.
    private let awaits: Awaits?

    let isSure: Bool

    /// Whether a timeout inside the body will end the wait, so that a ring through it ends by itself.
    let hasDeadline: Bool

    /// Claims `source`, and calls `resume` once that is sealed, or once the await has left a ring. Pass
    /// `isCancelledWithBody` only if a cancellation of the body is certain to call `cancel(on:)`.
    package init(
        _ source: AnyBox, among awaits: Awaits?, isSure: Bool, hasDeadline: Bool, isCancelledWithBody: Bool,
        resume: @escaping @Sendable () -> Void
    ) {
        self.awaits = awaits
        self.isSure = isSure
        self.hasDeadline = hasDeadline
        super.init(of: source, claims: true, resume)
        if isSure { awaits?.add(self, hidesOnMark: isCancelledWithBody) }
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

    /// What the task's cancellation calls. It cancels the source, which must be a box that only this await follows. That is
    /// marked now, and settled on `dispatcher` if there is one. If the await still waits after that, it searches for a ring.
    package func cancel(on dispatcher: (any Dispatcher)?) {
        guard let awaits else { return source.cancel(on: dispatcher) }
        awaits.remove(self)
        Cancellation.cancel(source, settlingOn: dispatcher) { [self] in
            guard source.isAwaited(by: self) else { return nil }
            AnyBox.ringSearches.dispatchInContext { Drain.run(.call(self.leaveRing)) }
            return nil
        }
    }

    /// A cancelled await waits for the work to stop, unless that work is waiting for the await's own body to stop.
    /// The task that it resumes then adds the work to that body's remainder.
    private func leaveRing() -> Delivery {
        awaits?.add(self, hidesOnMark: false)
        if source.isInRing(of: \.waitsForAllSources), source.detach(self) { return fire() }
        // The await may have fired before it was listed again.
        if !source.isAwaited(by: self) { awaits?.remove(self) }
        return nil
    }
}
