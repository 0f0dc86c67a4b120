/// The work of a flight, a cache or a batch for its callers, as the code inside it sees it. It travels in that code's
/// environment, and so keeps no key, value or caller.
@usableFromInline
package final class SharedLoad: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
    /// Something inside the load that waits in a line at the load's priority.
    final class Follower: LineMember, @unchecked Sendable {  // Sound: adds only a constant.
        fileprivate let raise: @Sendable (LinePriority) -> Void

        init(raise: @escaping @Sendable (LinePriority) -> Void) {
            self.raise = raise
        }
    }

    /// The loads that this one has joined. `LoadGraph` guards it.
    var edges: LoadGraph.Edges = LoadGraph.Edges()

    // The load's own lock guards the rest.

    /// The task of its async closure.
    private var task: Task<Void, Never>?

    /// The highest priority of its callers' tasks, which its own has or is being raised to.
    private var urgency: UInt8 = Task.currentPriority.rawValue

    /// That task, and those that Pledge's forms run for it. The first has a property of its own, which spares most a set.
    private var firstAwaitedTask: Int?
    private var awaitedTasks: Set<Int> = []
    private var linePriority: LinePriority
    private var followers: Line<Follower> = Line()
    private var holdOnLastCaller: Job.Hold?
    private var hasReturned: Bool = false

    /// The load that the caller is inside.
    package static var current: SharedLoad? { Environment.active?.load }

    init(priorityInLine: LinePriority) {
        linePriority = priorityInLine
    }

    // MARK: Running and stopping

    /// Whether its tool has given the load up.
    @usableFromInline package var isCancelled: Bool { isFlagRaised }

    /// Notes that `handle`, which the current task has just made, runs the load.
    package func run(in handle: Task<Void, Never>) {
        let priority = Task.currentPriority.rawValue
        let urgency = locked {
            if !hasReturned { task = handle }
            self.urgency = max(self.urgency, priority)
            return self.urgency
        }
        // A more urgent caller may have joined already, and found no task to raise.
        if urgency > priority { SharedLoad.raise(handle, to: urgency) }
        if isCancelled { handle.cancel() }
    }

    /// Cancels the task of a load that `isCancelled`. The load holds `job` until it returns.
    func stop(holding job: Job?, for origin: Origin) {
        let task = locked {
            if !hasReturned { holdOnLastCaller = holdOnLastCaller ?? job?.hold(for: origin) }
            return self.task
        }
        task?.cancel()
    }

    func didReturn() {
        let (hold, _) = locked {
            hasReturned = true
            return (holdOnLastCaller.take(), task.take())
        }
        hold?.release()
    }

    // MARK: Priorities

    /// The highest that any of its callers has had.
    var priorityInLine: LinePriority { locked { linePriority } }

    /// Raises the load, and those that it has joined, to the priorities of one more caller, whose task is the current one.
    func raise(toPriorityInLine priority: LinePriority) {
        let urgency = Task.currentPriority.rawValue
        guard raiseAlone(to: priority, urgency: urgency) else { return }
        var behind = LoadGraph.dependencies(of: self)
        while let load = behind.popLast() {
            if load.raiseAlone(to: priority, urgency: urgency) { behind += LoadGraph.dependencies(of: load) }
        }
    }

    /// Returns whether anything has risen.
    private func raiseAlone(to priority: LinePriority, urgency: UInt8) -> Bool {
        let (wasSlow, task, slowFollowers) = locked {
            defer { self.urgency = max(self.urgency, urgency) }
            defer { linePriority = max(linePriority, priority) }
            return (self.urgency < urgency, self.task, linePriority < priority ? Array(followers.members) : nil)
        }
        if wasSlow, let task { SharedLoad.raise(task, to: urgency) }
        for follower in slowFollowers ?? [] { follower.raise(priority) }
        return wasSlow || slowFollowers != nil
    }

    /// Awaiting a task is the one way to raise it on every system.
    private static func raise(_ task: Task<Void, Never>, to urgency: UInt8) {
        Task.detached(priority: TaskPriority(rawValue: urgency)) { await task.value }
    }

    /// Gives `follower` the load's priority in line, now and whenever that rises, until it is removed.
    func add(_ follower: Follower) {
        let priority = locked {
            followers.append(follower)
            return linePriority
        }
        follower.raise(priority)
    }

    func remove(_ follower: Follower) {
        locked { if follower.isInLine { followers.remove(follower) } }
    }

    // MARK: Tasks that the load waits for

    /// The load that cannot return before the current task's work is done.
    package static var awaitingCurrentTask: SharedLoad? {
        guard let load = current, let task = currentTask else { return nil }
        return load.locked { load.firstAwaitedTask == task || load.awaitedTasks.contains(task) } ? load : nil
    }

    /// A number that tells the current task from others. Its handle would too, but must not be kept.
    private static var currentTask: Int? { withUnsafeCurrentTask { $0?.hashValue } }

    /// Notes that the load begins or ceases to wait for the current task.
    @usableFromInline
    package func setAwaitsCurrentTask(_ awaits: Bool) {
        guard let task = SharedLoad.currentTask else { return }
        locked {
            if firstAwaitedTask == (awaits ? nil : task) {
                firstAwaitedTask = awaits ? task : nil
            } else if awaits {
                awaitedTasks.insert(task)
            } else {
                awaitedTasks.remove(task)
            }
        }
    }
}
