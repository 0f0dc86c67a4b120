import Pledge

/// A clock that fires one timer at a time, on the thread that asks, so that a trial never suspends.
final class ManualClock: Timekeeper, @unchecked Sendable {  // Sound: a trial runs on one thread.
    private(set) var now: Interval = .zero

    /// In the order they ring.
    private var timers: [(alarm: Alarm, timeout: Part?)] = []

    /// The part whose `timeout` is being called.
    var settingTimeout: Part?

    var hasTimers: Bool { !timers.isEmpty }

    func add(_ alarm: Alarm) {
        let index = timers.firstIndex { alarm.deadline < $0.alarm.deadline } ?? timers.count
        timers.insert((alarm, settingTimeout), at: index)
    }

    func remove(_ alarm: Alarm) {
        if let index = timers.firstIndex(where: { $0.alarm === alarm }) { timers.remove(at: index) }
    }

    func randomFraction() -> Double { 0.5 }

    func workWillBegin() {}

    func workDidEnd() {}

    /// The part that times out when the next timer fires, if that timer is a timeout's.
    var nextTimeout: Part? { timers.first?.timeout }

    func fireNext() {
        let alarm = timers.removeFirst().alarm
        now = alarm.deadline
        alarm.ring(true)
    }

    /// Runs `body` with this as the clock of every chain, and `dispatcher` as their default.
    func run<Output>(defaultingTo dispatcher: any Dispatcher, _ body: () -> Output) async -> Output {
        await Environment(dispatcher: .some(dispatcher), timekeeper: self).run(isolation: nil) { body() }
    }
}
