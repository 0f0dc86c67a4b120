import Dispatch

/// The link by which a box, its *target*, waits for a cleanup even after it is marked. It passes the outcome on unchanged.
///
/// The cleanup may be waiting for the target. So a marked target searches for a ring, and stops waiting if it is in one. It
/// searches a short way at once, and leaves a longer search to `AnyBox.ringSearches`. There none passes a target whose own
/// search is still to come. So a nest is not searched once for each level, and the last of a ring's searches finds it.
final class CleanupLink: Link, @unchecked Sendable {  // Sound: adds only constants.
    /// How many links in each direction are searched at once.
    private static var reach: Int { 32 }

    private static let targetsToCome: Locked<Set<ObjectIdentifier>> = Locked([])

    private let target: AnyBox

    /// The chain's environment, if that has a virtual clock. The clock must wait for the search, whichever thread cancels.
    private let environment: Environment? = virtualTimekeeper == nil ? nil : .active

    init(_ cleanup: AnyBox, of target: AnyBox) {
        self.target = target
        super.init(source: cleanup, keepsOrder: false)
    }

    override var awaiter: AnyBox? { target }

    override func fire() -> Delivery {
        target.settle(as: source, through: Shortcut())
    }

    /// The ending of a walk that has marked the target. Unlike an await's, its search passes open joins: a cancellation does
    /// not go into a cleanup, so it never marks the joins there.
    func leaveRing() -> Delivery {
        switch target.searchDown(to: target, limit: CleanupLink.reach, through: { _ in true }) {
        case .stopped: if source.detach(self) { return fireOutOfRing() }
        case .outOfBudget:
            CleanupLink.targetsToCome.withLock { _ = $0.insert(ObjectIdentifier(target)) }
            Environment.activate(environment ?? .active) { AnyBox.ringSearches.dispatchInContext(searchAtLength) }
        case .exhausted: break
        }
        return nil
    }

    private func searchAtLength() {
        CleanupLink.targetsToCome.withLock { _ = $0.remove(ObjectIdentifier(target)) }
        let isInRing = target.isInRing { box in
            CleanupLink.targetsToCome.withLock { !$0.contains(ObjectIdentifier(box)) }
        }
        guard isInRing, source.detach(self) else { return }
        // Firing may run a user's handler, which must not hold up the other searches.
        DispatchQueue.global().dispatchInContext { Drain.run(.call(self.fireOutOfRing)) }
    }
}
