import Dispatch

/// Starts the handlers and async bodies of one actor in the order that they were dispatched.
///
/// An actor's own queue does not keep that order: it sorts by priority, and a task that has yet to start is ahead of one
/// that was resumed first. So the order is kept here, and whatever reaches the actor takes only the first entry.
///
/// - For each handler in the line there is one *visit*, on its way to the actor or stalled. Any visit runs any handler.
/// - An async body has a task of its own, which sleeps until its entry is first.
final class Lane: Lockable, Dispatcher, @unchecked Sendable {  // Sound: the lock guards the line and the count.
    private final class Entry: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        let work: Turn.Work

        /// The task that must run the work, or `nil` for a handler.
        let task: TaskDispatcher?

        init(_ work: @escaping Turn.Work, task: TaskDispatcher?) {
            self.work = work
            self.task = task
        }
    }

    /// It needs no reference to its actor, and a weak one would slow every retain of that.
    static let main: Lane = Lane(of: nil)

    /// The lanes of the other actors. Those whose actors have gone are dropped each time that the count has doubled.
    private static let others: Locked<(lanes: [ObjectIdentifier: Lane], nextSweep: Int)> = Locked(([:], 16))

    /// Weak, so that a chain does not keep an actor alive. Written only in `init`.
    private weak var actor: (any Actor)?

    private var entries: Line<Entry> = Line()

    /// The visits that found a body's entry first. They are sent again as handlers come to the front.
    private var stalledVisits: Int = 0

    private init(of actor: (any Actor)?) {
        self.actor = actor
    }

    /// The lane's actor, unless that has gone.
    var owner: (any Actor)? { self === Lane.main ? MainActor.shared : actor }

    /// The lane of `actor`. Work on no actor has a lane to itself.
    static func of(_ actor: (any Actor)?) -> Lane {
        guard let actor else { return Lane(of: nil) }
        if actor === MainActor.shared { return main }
        let thread = ThreadState.current
        if let lane = thread.lastLane, lane.actor === actor { return lane }
        let lane = listedLane(of: actor)
        thread.lastLane = lane
        return lane
    }

    private static func listedLane(of actor: any Actor) -> Lane {
        let key = ObjectIdentifier(actor)
        // Reading a weak reference can leave this thread with the last one to an actor, so these outlive the lock.
        var seen: [(any Actor)?] = []
        defer { withExtendedLifetime(seen) {} }
        return others.withLock { others in
            // A lane whose actor has gone was that of an earlier actor at the same address.
            if let lane = others.lanes[key], lane.actor != nil { return lane }
            if others.lanes.count >= others.nextSweep {
                seen = others.lanes.values.map(\.actor)
                others.lanes = others.lanes.filter { $0.value.actor != nil }
                others.nextSweep = 16 + 2 * others.lanes.count
            }
            let lane = Lane(of: actor)
            others.lanes[key] = lane
            return lane
        }
    }

    // MARK: Handlers

    func dispatch(_ work: @escaping Turn.Work) {
        let entry = Entry(work, task: nil)
        let isMain = self === Lane.main
        locked {
            entries.append(entry)
            // Under the lock, visits reach the main queue in the order of their entries. So a block that this thread queues
            // next comes after this handler. Other actors promise no such order.
            if isMain { sendVisit() }
        }
        if !isMain { sendVisit() }
    }

    private func sendVisit() {
        if self === Lane.main { return MainQueue.queue.async { Lane.main.visit() } }
        // The task is detached, so that a handler never sees the task-locals of whoever settled its promise. If the actor
        // has gone, so has all the state that its handlers could touch, and they run on no actor.
        Task.detached(priority: .medium) { await self.visit(on: self.actor) }
    }

    private func visit(on _: isolated (any Actor)?) async {
        visit()
    }

    private func visit() {
        var following: TaskDispatcher?
        let entry = locked { () -> Entry? in
            guard entries.first?.task == nil else {
                stalledVisits += 1
                return nil
            }
            defer { following = entries.first?.task }
            return entries.removeFirst()
        }
        // The task is enqueued behind this visit, so it starts after the work has.
        following?.wake()
        entry?.work()
    }

    // MARK: Async bodies

    /// Lines `work` up for `task`, and wakes that when the work is first.
    func dispatch(_ work: @escaping Turn.Work, in task: TaskDispatcher) {
        // A handler that joined the present turn would overtake this entry.
        Turn.close(on: self)
        let entry = Entry(work, task: task)
        let isFirst = locked {
            entries.append(entry)
            return entries.first === entry
        }
        if isFirst { task.wake() }
    }

    /// Runs the first entry. Only its task calls this, on the actor, once for each `wake()`.
    func runFirst() {
        var following: TaskDispatcher?
        var visitCount = 0
        let entry = locked { () -> Entry? in
            let entry = entries.removeFirst()
            following = entries.first?.task
            // Any more than the handlers ahead of the next body would stall again.
            visitCount = entries.members.prefix(stalledVisits).prefix { $0.task == nil }.count
            stalledVisits -= visitCount
            return entry
        }
        following?.wake()
        for _ in 0..<visitCount { sendVisit() }
        entry?.work()
    }
}
