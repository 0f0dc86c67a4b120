import Dispatch

// Boxes that wait for one another in a ring never settle by themselves. An adoption or an await refuses to close a short
// one, and a cancellation ends any other.
extension AnyBox {
    /// How many boxes a search looks at where it runs often. The bound keeps an adoption or a departure O(1).
    private static var reach: Int { 100 }

    /// Where cancelled awaits and cleanups search at length. If they did so concurrently, each would come out of hiding and
    /// lengthen the others' searches. A last release may happen here, so a user's `deinit` that blocks delays other rings.
    static let ringSearches: DispatchQueue = DispatchQueue(label: "pledge.rings")

    /// Whether `box` is this one, or lies a short way above it, so that this one cannot settle first. No such way passes
    /// a join, which another input may decide, or an await that a timeout has yet to end.
    final func isShortlyBelow(_ box: AnyBox) -> Bool {
        var next: AnyBox? = self
        var branches: [Link] = []
        var hasSkippedBranches = false
        for _ in 0..<AnyBox.reach {
            guard let current = next.take() ?? branches.popLast()?.source else { break }
            if current === box { return true }
            switch current.upstream {
            case .link(let link) where !current.isMarked || link.source.isAwaited(by: link): next = link.source
            case .cleanup(let link) where current.isMarked: next = link.source
            case .producer, .work:
                // These are the awaits of an async body, or the parts of a remainder.
                let waits = current.waits(limit: AnyBox.reach - branches.count)
                if waits.count + branches.count == AnyBox.reach { hasSkippedBranches = true }
                for case let link? in waits where link.isSureToWait { branches.append(link) }
            default: break
            }
        }
        // If the bound has left branches untried, the way down from `box` may be narrower.
        return (hasSkippedBranches || !branches.isEmpty) && box.isShortlyAbove(self)
    }

    private func isShortlyAbove(_ box: AnyBox) -> Bool {
        search(from: self, budget: AnyBox.reach) { current in
            guard current !== box else { return nil }
            return current.consumers(limit: 8, pastShields: true).map(\.link).filter(\.isSureToWait).map(\.awaiter)
        } == .stopped
    }

    /// Whether no way down the claims on this box ever reaches the end of a chain, so that only a ring wants its outcome.
    final var isWantedOnlyByARing: Bool {
        guard upstream.isOtherBoxes else { return false }
        return search(from: self, budget: AnyBox.reach) { current in
            let consumers = current.consumers(limit: 8, pastShields: false)
            let claimants = consumers.filter(\.hasClaim).map(\.link.awaiter)
            let isWanted = claimants.isEmpty || claimants.contains { $0 == nil } || consumers.count >= 8
            return isWanted ? nil : claimants
        } == .exhausted
    }

    /// False for an open join, which any one input may decide. A ring through one may yet end, so an await or a remainder
    /// stays in it. A timeout in an async body does not count here, as the ring has been cancelled already.
    final var waitsForAllSources: Bool {
        guard case .join = upstream else { return true }
        return isMarked
    }

    /// This box, and every box that cannot settle before it.
    final var allWaiters: [ObjectIdentifier: AnyBox] {
        var waiters: [ObjectIdentifier: AnyBox] = [:]
        _ = search(from: self, budget: .max) { box in
            waiters[ObjectIdentifier(box)] = box
            return box.consumers(limit: .max, pastShields: true).compactMap(\.link.awaiter).filter(\.waitsForAllSources)
        }
        return waiters
    }

    /// Whether the box waits for itself, by a way of any length through boxes that `isIncluded` accepts.
    final func isInRing(of isIncluded: (AnyBox) -> Bool) -> Bool {
        isAbove(self, through: isIncluded)
    }

    /// Whether `waiter` waits for this box, by a way of any length through boxes that `isIncluded` accepts.
    final func isAbove(_ waiter: AnyBox, through isIncluded: (AnyBox) -> Bool) -> Bool {
        searchDown(to: waiter, limit: .max, through: isIncluded) == .stopped
    }

    /// Stops if `waiter` waits for this box. It gives up if about `limit` links in each direction do not tell.
    final func searchDown(to waiter: AnyBox, limit: Int, through isIncluded: (AnyBox) -> Bool) -> SearchEnd {
        func included(_ box: AnyBox?) -> AnyBox? {
            box.map(isIncluded) == true ? box : nil
        }
        return searchForWay(from: self, to: waiter, limit: limit) { box, budget in
            box.consumers(limit: budget + 1, pastShields: true).map { included($0.link.awaiter) }
        } above: { box, budget in
            box.waits(limit: budget + 1).map { included($0?.source) }
        }
    }
}

extension Link {
    /// Whether the link's awaiter cannot go on without its source.
    fileprivate var isSureToWait: Bool {
        guard let wait = self as? Await else { return !(self is Join.Input) }
        return wait.isSure && (!wait.hasDeadline || source.isMarked)
    }

    /// The ending of a link whose source was marked already, as it is when a walk has gone round a ring.
    final func breakRingOfMarks() -> Delivery {
        guard !source.isSealed, awaiter?.isInRing(of: \.isMarked) == true, source.detach(self) else { return nil }
        return fireOutOfRing()
    }

    /// Fires a link that has been detached to break a ring. Its awaiter still ends only after its source.
    final func fireOutOfRing() -> Delivery {
        awaiter?.outlast(source)
        return fireDetached()
    }
}
