// Boxes that wait for one another in a ring never settle by themselves. An adoption or an await refuses to close a short
// one, and a cancellation ends any other.
extension AnyBox {
    /// How many boxes a search looks at where it runs often. The bound keeps an adoption or a departure O(1).
    private static var reach: Int { 100 }

    /// Whether `box` is this one, or lies a short way above it, so that this one cannot settle first. No such way passes
    /// a join, which another input may decide, or an await that a timeout or a cancellation is going to end.
    final func isShortlyBelow(_ box: AnyBox) -> Bool {
        var next: AnyBox? = self
        var branches: [Await] = []
        for _ in 0..<AnyBox.reach {
            guard let current = next.take() ?? branches.popLast()?.source else { return false }
            if current === box { return true }
            switch current.upstream {
            case .link(let link) where !current.isMarked || link.source.isAwaited(by: link): next = link.source
            case .cleanup(let link) where current.isMarked: next = link.source
            case .producer(let producer) where !current.isMarked:
                branches += producer.awaits?.links(limit: 8).filter { !$0.hasDeadline && !$0.source.isMarked } ?? []
            default: break
            }
        }
        return false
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

    /// Whether the box waits for itself, by a way of any length through boxes that `isIncluded` accepts.
    final func isInRing(of isIncluded: (AnyBox) -> Bool) -> Bool {
        func included(_ box: AnyBox?) -> AnyBox? {
            box.map(isIncluded) == true ? box : nil
        }
        return isOnCycle(self) { box, budget in
            box.consumers(limit: budget + 1, pastShields: true).map { included($0.link.awaiter) }
        } above: { box, budget in
            box.waits(limit: budget + 1).map { included($0?.source) }
        }
    }
}

extension Link {
    /// The ending of a link whose source was marked already, as it is when a walk has gone round a ring.
    final func breakRingOfMarks() -> Delivery {
        breakRing(of: \.isMarked)
    }

    /// The ending of a marked box that waits for a cleanup, which may be waiting for that box.
    final func breakRingOfCleanup() -> Delivery {
        breakRing { _ in true }
    }

    private func breakRing(of isIncluded: (AnyBox) -> Bool) -> Delivery {
        guard !source.isSealed, awaiter?.isInRing(of: isIncluded) == true, source.detach(self) else { return nil }
        return fireDetached()
    }
}
