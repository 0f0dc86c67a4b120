/// One who waits for a load or a batch. The lock of their tool guards it.
@usableFromInline
package class Caller: LineMember, @unchecked Sendable {  // Sound: only a load touches the variables.
    fileprivate let namedPriority: LinePriority?

    /// The load that the caller is inside, and whether that cannot return before the caller has its answer.
    fileprivate let asker: SharedLoad?
    fileprivate let isSure: Bool
    fileprivate var edge: LoadGraph.Edge?

    /// In a batch, the entry of its key.
    @usableFromInline final var request: AnyObject?

    /// False if the caller has closed a ring. Then it does not keep the load going, or the ring would keep itself.
    @usableFromInline fileprivate(set) final var isCounted: Bool = true

    init(priority: LinePriority? = nil, inside asker: SharedLoad? = nil, isSure: Bool = false) {
        namedPriority = priority
        self.asker = asker
        self.isSure = isSure
    }

    fileprivate var priorityInLine: LinePriority { namedPriority ?? asker?.priorityInLine ?? .standard }

}

/// The callers of one load or batch. The lock of their tool guards it.
@usableFromInline
package class Load: LineMember, @unchecked Sendable {  // Sound: only a machine touches the variables.
    /// What has come of a caller's leaving.
    @usableFromInline @frozen
    package enum Dismissal {
        /// The load has returned, and the caller's answer is on its way.
        case tooLate

        /// The load carries on.
        case left

        /// Nobody wants the load any more, so the caller must stop it.
        case deserted
    }

    /// What the code inside the load sees of it.
    @usableFromInline package final let context: SharedLoad
    private var callers: Line<Caller> = Line()
    @usableFromInline private(set) final var countedCallers: Int = 0

    init(for first: Caller) {
        context = SharedLoad(priorityInLine: first.priorityInLine)
    }

    /// Adds `caller` and returns true, unless that would close a ring in which every load is sure to wait.
    @usableFromInline
    final func add(_ caller: Caller) -> Bool {
        let joining = caller.asker.map {
            LoadGraph.join($0, to: context, isSure: caller.isSure, passesPriority: caller.namedPriority == nil)
        }
        switch joining {
        case nil: break
        case .added(let edge): caller.edge = edge
        case .closesRing(isSure: true): return false
        case .closesRing(isSure: false): caller.isCounted = false
        }
        callers.append(caller)
        if caller.isCounted { countedCallers += 1 }
        return true
    }

    /// Removes `caller` and returns true, if it is still there.
    @usableFromInline
    final func remove(_ caller: Caller) -> Bool {
        guard caller.isInLine else { return false }
        callers.remove(caller)
        caller.edge.take().map(LoadGraph.remove)
        if caller.isCounted { countedCallers -= 1 }
        return true
    }

    @usableFromInline
    final func removeAll() -> [Caller] {
        var all: [Caller] = []
        while let caller = callers.first, remove(caller) { all.append(caller) }
        return all
    }

    /// Raises the load to the priorities of a caller who has joined. Call it in that caller's task, outside the lock.
    @usableFromInline
    final func raise(for caller: Caller) {
        context.raise(toPriorityInLine: caller.priorityInLine)
    }

    /// Notes that the load is given up. Whoever asked the machine for that must then stop it.
    @usableFromInline
    final func cancel() {
        context.raiseFlag()
    }
}
