import Pledge

/// A timekeeper whose timers fire on demand, and whose random numbers are the same in every run.
@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
final class VirtualTimekeeper: TaskTimekeeper {
    private struct State {
        var now: Interval = .zero
        var timers: AlarmQueue = AlarmQueue()
        var randomDraws: UInt64 = 0
        var hasEnded: Bool = false
    }

    let activity: Activity = Activity()
    let waits: Waits = Waits()
    private let grace: Interval
    private let state: Locked<State> = Locked(State())

    init(grace: Interval) {
        self.grace = grace
    }

    var now: Interval { state.withLock { $0.now } }

    var timerCount: Int { state.withLock { $0.timers.count } }

    func taskExecutor(isAwaited: Bool) -> (any TaskExecutor)? {
        let runner = TaskRunner(activity)
        if isAwaited { RunningClosure.own?.add(runner) }
        return runner
    }

    func add(_ alarm: Alarm) {
        let hasEnded = state.withLock { state in
            if !state.hasEnded { state.timers.insert(alarm) }
            return state.hasEnded
        }
        if hasEnded { alarm.ring(false) } else { activity.touch() }
    }

    func remove(_ alarm: Alarm) {
        state.withLock { $0.timers.remove(alarm) }
    }

    func randomFraction() -> Double {
        let draw = state.withLock { state in
            state.randomDraws += 1
            return state.randomDraws
        }
        // The fractional parts of multiples of the golden ratio spread evenly over 0..<1.
        return Double((draw &* 0x9E37_79B9_7F4A_7C15) >> 11) * 0x1p-53
    }

    func workWillBegin() { activity.begin() }

    func workDidEnd() { activity.end() }

    func hold(allowingAtLeast minimum: Interval) -> @Sendable () -> Void {
        let limit = max(grace, minimum)
        guard limit > .zero else { return {} }
        let work = Locked<Activity.Work?>(Activity.Work(activity))
        let expiry = Alarm(after: limit, on: SystemTimekeeper.shared) { _ in _ = work.withLock { $0.take() } }
        expiry.timekeeper.add(expiry)
        return {
            expiry.timekeeper.remove(expiry)
            expiry.ring(false)
        }
    }

    func holdingStill<Output>(
        on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
    ) async rethrows -> Output {
        try await RunningClosure.run(under: self, on: isolation, body)
    }

    func beginAwait(_ trace: @escaping @Sendable () -> PromiseTrace, cancel: (@Sendable () -> Void)?)
        -> @Sendable () -> Void
    {
        let closure = RunningClosure.own
        let unlist = waits.add(trace, cancel: cancel)
        activity.touch()
        closure?.countVisibleWaits(by: 1)
        return {
            closure?.countVisibleWaits(by: -1)
            unlist()
        }
    }

    /// Fires each timer that is due by `end`, once all else is idle.
    func advance(to end: Interval) async {
        activity.beginAdvancing()
        defer { activity.endAdvancing() }
        // On the clock's own executor, this loop would wait for itself.
        await withTaskExecutorPreference(globalConcurrentExecutor) {
            repeat { _ = await activity.untilIdle() } while fireNextTimer(upTo: end)
        }
    }

    /// Fires the next timer whenever all else is idle, until the task is cancelled.
    func advanceAutomatically() async {
        while !Task.isCancelled {
            let moment = await activity.untilIdle()
            // A test cancels this task as it returns, before it falls idle and before its clock ends. So no timer fires
            // after the test, and the wait below is never for an end that is over already.
            if Task.isCancelled { return }
            let didFire = activity.isStill(since: moment) && fireNextTimer(upTo: nil)
            if !didFire { await activity.untilChange(since: moment) }
        }
    }

    /// Moves to the next timer that is due by `end` and fires it, or else moves to any `end` and returns false.
    private func fireNextTimer(upTo end: Interval?) -> Bool {
        let timer = state.withLock { state in
            let timer = state.timers.removeFirst(dueBy: end ?? state.now + .forever)
            state.now = max(state.now, timer?.deadline ?? end ?? .zero)
            return timer
        }
        timer?.ring(true)
        return timer != nil
    }

    /// Drops every timer, now and from now on.
    func end() {
        state.withLock { $0.hasEnded = true }
        while let timer = state.withLock({ $0.timers.removeFirst(dueBy: $0.now + .forever) }) { timer.ring(false) }
        activity.touch()
    }
}
