/// A link that passes its source's outcome on unchanged.
final class Adoption: Link, @unchecked Sendable {  // Sound: adds only a constant.
    fileprivate let target: AnyBox

    /// Both boxes must have the same type.
    init(of inner: AnyBox, by target: AnyBox) {
        self.target = target
        super.init(source: inner)
    }

    override func fire() -> Link? {
        if source.isDiscarded { return target.discard() }
        if source.isFulfilled { return target.fulfill(withValueOf: source) }
        // Only a detached link finds no outcome.
        return target.reject(source.rejection ?? .cancellation)
    }
}

extension AnyBox {
    /// How far up an adoption looks for a ring. The bound keeps adoption O(1); `cancel()` ends a longer ring.
    private static var ringSearchLimit: Int { 100 }

    /// Makes this box settle as `inner`, a box of the same type, does. Only the work that would otherwise seal this box
    /// calls it, and keeps the promise of `inner` alive meanwhile.
    ///
    /// - Returns: The first link to fire, if that sealed a box.
    @usableFromInline
    final func adopt(_ inner: AnyBox) -> Link? {
        if !inner.isSealed, inner.waits(for: self) { return reject(Rejection(PromiseError.returnedSelf, from: origin)) }
        return (inner.isSealed ? self : collapsed(toward: inner)).follow(inner, as: Upstream.link)
    }

    /// Like `adopt`, but does not pass cancellation on to `inner`.
    @usableFromInline
    final func outwait(_ inner: AnyBox) -> Link? {
        follow(inner, as: Upstream.cleanup)
    }

    private func follow(_ inner: AnyBox, as upstream: (Link) -> Upstream) -> Link? {
        let link = Adoption(of: inner, by: self)
        guard inner.enqueue(link) else { return link.fire() }

        // A walk that came by before this point found nothing to pass on, so it is caught up here.
        var (wasMarked, wasReleased) = (false, false)
        _ = withState { state -> Upstream? in
            guard state.phase == .pending else { return nil }
            (wasMarked, wasReleased) = (isMarked, state.holds == 0)
            return state.replaceUpstream(with: upstream(link))
        }
        if wasMarked { CancellationWalk.resume(from: self, to: upstream(link)) }
        if wasReleased { HoldWalk.release(link) }
        return nil
    }

    /// Whether `box` is this one, or is found by following this one's links upstream.
    private func waits(for box: AnyBox) -> Bool {
        var current: AnyBox = self
        for _ in 0..<AnyBox.ringSearchLimit {
            if current === box { return true }
            guard let next = current.awaited else { break }
            current = next
        }
        return false
    }

    /// Drops the boxes that would only relay `inner`'s outcome, and returns the first that someone can observe.
    ///
    /// This is what keeps a poll that returns itself flat in memory. A box is dropped only if its promise is gone and
    /// its one link is an adoption, so nobody can tell. Every box on the way waits for the caller, so only a
    /// cancellation can interfere, and the first mark ends the collapse.
    private func collapsed(toward inner: AnyBox) -> AnyBox {
        var box = self
        while let relay = box.onlyLink(relaying: inner) as? Adoption, relay.target.stopWaiting(for: relay) {
            _ = box.discard()
            box = relay.target
        }
        return box
    }

    private func onlyLink(relaying inner: AnyBox) -> Link? {
        let (link, isCancellable) = withState { state in
            // A link that has left may not have fired yet, and would take the discard for its own outcome.
            let isObserved = state.hasPromise || state.usesList || state.wasLeft
            return (isObserved || isMarked ? nil : state.slot, state.isCancellable)
        }
        // A shield stays, unless there is nothing behind it to protect.
        return link == nil || isCancellable || !inner.withState({ $0.isCancellable }) ? link : nil
    }

    private func stopWaiting(for link: Link) -> Bool {
        withState { state in
            guard !isMarked, case .link(let current) = state.upstream, current === link else { return false }
            state.upstream = .work
            return true
        }
    }
}
