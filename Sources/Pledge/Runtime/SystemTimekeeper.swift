import Dispatch

/// Real time. It counts the time that a device sleeps. All timers share two sources, on a queue of Pledge's own.
///
/// A private serial queue gets a thread of its own, where a global one waits behind whatever fills the pool. Alarms ring
/// in order on a second such queue. They set off users' `on: nil` handlers, which may block, so a ringer that is stuck
/// is relieved by another.
package final class SystemTimekeeper: Timekeeper, Dispatcher, @unchecked Sendable {  // Sound: sources are thread-safe.
    private struct State {
        var alarms: AlarmQueue = AlarmQueue()

        /// When the sources will next fire. It is not moved for an alarm that is removed, as most timeouts are.
        var nextLook: Interval?
        var ringerCount: Int = 0
        var lastRing: Interval = .zero
    }

    package static let shared: SystemTimekeeper = SystemTimekeeper()

    /// How long one alarm may hold up the next.
    private static var patience: Interval { Interval(seconds: 0.01) }

    private let state: Locked<State> = Locked(State())

    // Dispatch has no clock like `now`. Its uptime stands still while a device sleeps, and its wall time jumps when the
    // date is set. So a source on each is set for the next look, and the first to fire asks `now` what is due.
    private let uptimeSource: any DispatchSourceTimer
    private let wallSource: any DispatchSourceTimer

    private init() {
        let queue = DispatchQueue(label: "pledge.timers")
        uptimeSource = DispatchSource.makeTimerSource(queue: queue)
        wallSource = DispatchSource.makeTimerSource(queue: queue)
        for source in [uptimeSource, wallSource] {
            source.setEventHandler { @Sendable [self] in look() }
            source.schedule(deadline: .distantFuture)
            source.activate()
        }
    }

    package var now: Interval { .sinceBoot }

    package func add(_ alarm: Alarm) {
        state.withLock { state in
            state.alarms.insert(alarm)
            look(by: alarm.deadline, &state)
        }
    }

    package func remove(_ alarm: Alarm) {
        state.withLock { $0.alarms.remove(alarm) }
    }

    /// Runs plumbing that cannot run where it arises, and must wait for neither the main queue nor the pool.
    package func dispatch(_ work: @escaping @Sendable () -> Void) {
        add(Alarm(after: .zero, on: self) { _ in work() })
    }

    package func randomFraction() -> Double { .random(in: 0..<1) }

    package func workWillBegin() {}

    package func workDidEnd() {}

    private func look(by time: Interval, _ state: inout State) {
        if let nextLook = state.nextLook, nextLook <= time { return }
        state.nextLook = time
        let delay = min(time - now, .forever).seconds
        uptimeSource.schedule(deadline: .now() + delay)
        wallSource.schedule(wallDeadline: .now() + delay)
    }

    /// Starts a ringer if an alarm is due and none is getting on with it.
    private func look() {
        let needsRinger = state.withLock { state in
            let now = now
            state.nextLook = nil
            guard let deadline = state.alarms.first?.deadline else { return false }
            look(by: deadline > now ? deadline : now + Self.patience, &state)
            guard deadline <= now, state.ringerCount == 0 || now - state.lastRing >= Self.patience else { return false }
            state.ringerCount += 1
            state.lastRing = now
            return true
        }
        if needsRinger { DispatchQueue(label: "pledge.alarms").async { while self.ringNext() {} } }
    }

    private func ringNext() -> Bool {
        let alarm = state.withLock { state -> Alarm? in
            let now = now
            if let alarm = state.alarms.removeFirst(dueBy: now) {
                state.lastRing = now
                return alarm
            }
            state.ringerCount -= 1
            if let deadline = state.alarms.first?.deadline { look(by: deadline, &state) }
            return nil
        }
        alarm?.ring(true)
        return alarm != nil
    }
}
