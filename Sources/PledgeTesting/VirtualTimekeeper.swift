import Pledge

/// A timekeeper whose timers fire on demand, and whose random numbers are the same in every run.
final class VirtualTimekeeper: Timekeeper {
    private struct State {
        var now: Duration = .zero
        var timers: TimerQueue = TimerQueue()
        var randomDraws: UInt64 = 0
        var hasEnded: Bool = false
    }

    let activity: Activity = Activity()
    private let state: Lock<State> = Lock(State())

    var now: Duration { state.withLock { $0.now } }

    var timerCount: Int { state.withLock { $0.timers.count } }

    var taskExecutor: (any TaskExecutor)? { activity }

    func schedule(after delay: Duration, _ work: @escaping @Sendable () -> Void) -> @Sendable () -> Void {
        let ticket = state.withLock { $0.hasEnded ? nil : $0.timers.insert(work, at: $0.now + delay) }
        guard let ticket else { return {} }
        return { _ = self.state.withLock { $0.timers.remove(ticket) } }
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

    /// Moves to the next timer that is due by `end` and fires it, or else moves to `end` and returns false.
    func fireNextTimer(upTo end: Duration) -> Bool {
        let timer = state.withLock { state in
            let timer = state.timers.removeFirst(dueBy: end)
            state.now = max(state.now, timer?.deadline ?? end)
            return timer
        }
        timer?.work()
        return timer != nil
    }

    /// Drops every timer, now and from now on.
    func end() {
        _ = state.withLock { state in
            state.hasEnded = true
            defer { state.timers = TimerQueue() }
            return state.timers
        }
    }
}
