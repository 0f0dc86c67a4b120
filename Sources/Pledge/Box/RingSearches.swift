import Dispatch

/// The searches for a ring that are too long for the thread that cancels: those of awaits, and some of cleanups.
///
/// They run one at a time, and none passes an await or a cleanup whose own search is still to come. So the searches that
/// are waiting together do not each cover a whole nest, and the last of a ring's members to search is the one to find it.
enum RingSearches {
    /// If searches ran concurrently, each would come out of hiding and lengthen the others. A last release may happen here,
    /// so a user's `deinit` that blocks delays the end of other rings.
    static let queue: DispatchQueue = DispatchQueue(label: "pledge.rings")

    /// How many links in each direction a cleanup searches before it goes to the queue.
    private static var reach: Int { 32 }

    /// The boxes of the cleanups in the queue. Only other cleanups' searches there avoid them. `Awaits` hides the awaits.
    private static let cleanupsToCome: Locked<Set<ObjectIdentifier>> = Locked([])

    /// The ending of a marked box that waits for `cleanup`. The box stops waiting if that is waiting for the box.
    static func ending(of box: AnyBox, waitingFor cleanup: Link) -> Delivery {
        switch box.searchDown(to: box, limit: reach, through: { _ in true }) {
        case .stopped: return cleanup.source.detach(cleanup) ? cleanup.fireOutOfRing() : nil
        case .exhausted: return nil
        case .outOfBudget:
            cleanupsToCome.withLock { _ = $0.insert(ObjectIdentifier(box)) }
            queue.dispatchInContext { searchAtLength(from: box, waitingFor: cleanup) }
            return nil
        }
    }

    private static func searchAtLength(from box: AnyBox, waitingFor cleanup: Link) {
        cleanupsToCome.withLock { _ = $0.remove(ObjectIdentifier(box)) }
        let isInRing = box.isInRing { other in cleanupsToCome.withLock { !$0.contains(ObjectIdentifier(other)) } }
        guard isInRing, cleanup.source.detach(cleanup) else { return }
        // The link's firing may run a user's handler, which must not hold up the searches.
        DispatchQueue.global().dispatchInContext { Drain.run(.call(cleanup.fireOutOfRing)) }
    }
}
