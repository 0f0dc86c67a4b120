/// A link that passes its source's outcome on unchanged, to a box of the same type.
final class Adoption: Link, @unchecked Sendable {  // Sound: adds only constants.
    fileprivate let target: AnyBox

    /// For traces: the boxes that were dropped from between the two.
    let shortcut: Shortcut

    fileprivate init(of inner: AnyBox, by target: AnyBox, shortcut: Shortcut = Shortcut()) {
        self.target = target
        self.shortcut = shortcut
        super.init(source: inner, keepsOrder: false)
    }

    override var consumer: AnyBox? { target }

    override func fire() -> Delivery {
        target.settle(as: source, through: shortcut)
    }
}

// In each of these, `inner` is a box of the same type, whose promise the caller keeps alive meanwhile.
extension AnyBox {
    /// Seals this box with the outcome of `inner`, which is sealed or has been left.
    @inline(__always)
    final func settle(as inner: AnyBox, through shortcut: Shortcut = Shortcut()) -> Delivery {
        if inner.isFulfilled { return fulfill(withValueOf: inner) }
        // It has no outcome if it was discarded, or if a cancellation has detached the link. Then this box is marked, and
        // any seal makes it cancelled.
        guard let rejection = inner.rejection else { return discard() }
        return reject(rejection.entering(origin, through: shortcut))
    }

    /// Makes a new box settle as `inner` does.
    @usableFromInline
    final func begin(following inner: AnyBox) {
        let link = Adoption(of: inner, by: self)
        begin(waitingFor: .link(link))
        link.attach()
    }

    /// A box of no type that is one more consumer of this one, and settles as it does.
    package final func follower(file: StaticString, line: UInt) -> AnyBox {
        let follower = AnyBox(origin: Origin(.branch, file: file, line: line))
        follower.begin(following: self)
        return follower
    }

    /// Makes this box settle as `inner` does. Only the work that would otherwise seal this box calls it.
    @usableFromInline
    final func adopt(_ inner: AnyBox) -> Delivery {
        var promise: AnyObject?
        return adopt(inner, releasing: &promise)
    }

    /// Adopts `inner`, and releases its promise as soon as the link holds it. So a guarantee that a handler has returned
    /// is not still in hand when a cancellation catches up with it.
    @usableFromInline
    final func adopt(_ inner: AnyBox, releasing promise: inout AnyObject?) -> Delivery {
        if inner.isFulfilled, inner.isReadable { return fulfill(withValueOf: inner) }
        if !inner.isSealed, inner.waits(for: self) { return reject(ringRefusal) }
        let link = inner.isSealed ? Adoption(of: inner, by: self) : collapse(toward: inner)
        guard withExtendedLifetime(promise, { link.lineUp() }) else { return link.fire() }
        promise = nil
        link.target.follow(link, as: .link(link))
        // Another thread may have added the rest of a ring meanwhile, and looked before this link was in.
        guard inner.waits(for: link.target), inner.detach(link) else { return nil }
        Release.removeWay(link, to: inner)
        return link.target.reject(ringRefusal)
    }

    /// Whether this box is `other`, or waits for it through steps and adoptions. The bound keeps an adoption O(1).
    private func waits(for other: AnyBox, withinLinks limit: Int = 100) -> Bool {
        var box = self
        for _ in 0..<limit {
            if box === other { return true }
            guard let source = box.plainSource else { break }
            box = source
        }
        return false
    }

    /// The one box that must settle before this one can.
    private var plainSource: AnyBox? {
        switch upstream {
        case .link(let link): !isMarked || link.source.isAwaited(by: link) ? link.source : nil
        case .producer(let producer): isMarked ? nil : producer.relayed
        default: nil
        }
    }

    private var ringRefusal: Rejection { Rejection(PromiseError.returnedSelf, at: origin) }

    /// Like `adopt`, but does not pass cancellation on to `inner`.
    @usableFromInline
    final func outwait(_ inner: AnyBox) -> Delivery {
        let link = Adoption(of: inner, by: self)
        guard link.lineUp() else { return link.fire() }
        follow(link, as: .cleanup(link))
        return nil
    }

    private func follow(_ link: Link, as upstream: Upstream) {
        let (missedCancellation, missedRelease) = wait(for: upstream)
        if missedCancellation { Cancellation.catchUp(from: self, to: upstream) }
        if missedRelease { Release.removeWay(link, to: link.source) }
    }

    /// Drops the boxes that would only relay the outcome of `inner`, and returns a link to the first that stays.
    ///
    /// This is what keeps a poll that returns itself flat in memory. A box is dropped if all that can observe it is one
    /// adoption. Every box on the way waits for the caller, so only a cancellation can interfere: it marks the outer box
    /// first, and a marked box refuses to stop waiting, which ends the collapse.
    private func collapse(toward inner: AnyBox) -> Adoption {
        var box = self
        var shortcut = Shortcut()
        while let relay = box.onlyConsumer as? Adoption, relay.target.stopWaiting(for: relay) {
            let stop = Shortcut.Stop(box, between: relay.target, and: inner)
            shortcut = relay.shortcut.continued(through: stop, by: shortcut)
            // Drops the relay unfired, as its target now waits for `inner`.
            _ = box.discard()
            // A queue keeps the box of a job's work without its promise, and may just have begun to observe it.
            Drain.run(from: box.takeLinks())
            box = relay.target
        }
        return Adoption(of: inner, by: box, shortcut: shortcut)
    }
}
