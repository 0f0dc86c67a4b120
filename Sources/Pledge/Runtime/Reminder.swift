/// Calls a closure after ten seconds, unless it is freed before. Reports that need no option wait this long.
///
/// The time is real, also in a test, so that a reminder never moves a virtual clock.
final class Reminder: Sendable {
    static var patience: Interval { Interval(seconds: 10) }

    /// The time is uptime, as nothing can make progress while a device sleeps.
    private let state: Locked<(dueAt: Interval, alarm: Alarm?)> = Locked((.zero, nil))
    private let body: @Sendable () -> Void

    /// `body` must capture objects weakly, as a reminder is made and freed under locks.
    init(_ body: @escaping @Sendable () -> Void) {
        self.body = body
        restart()
    }

    deinit {
        if let alarm = state.withLock({ $0.alarm }) { alarm.timekeeper.remove(alarm) }
    }

    /// Counts the time from now, whether or not the closure has been called before.
    func restart() {
        state.withLock { state in
            state.dueAt = .uptime + Reminder.patience
            state.alarm = state.alarm ?? alarm(at: state.dueAt)
        }
    }

    private func alarm(at time: Interval) -> Alarm {
        let alarm = Alarm(after: time - .uptime, on: SystemTimekeeper.shared) { [weak self] _ in self?.ring() }
        alarm.timekeeper.add(alarm)
        return alarm
    }

    private func ring() {
        let isDue = state.withLock { state in
            state.alarm = .uptime < state.dueAt ? alarm(at: state.dueAt) : nil
            return state.alarm == nil
        }
        if isDue { body() }
    }
}
