/// An `Admission` under its lock, with the timers of its rate. It serves queues and the limited `when`.
final class Limiter: Sendable {
    typealias Waiter = Admission.Waiter

    private struct State {
        var admission: Admission

        /// Those who wait for nothing to wait or run. They take no place.
        var idleWaiters: Line<Waiter> = Line()

        /// One thread at a time lets waiters in, in a loop, so that they start in order and cost no stack.
        var isAdmitting: Bool = false

        var needsAdmitting: Bool { !isAdmitting && admission.canAdmit }
    }

    private let period: Interval?
    private let state: Locked<State>

    init(places: Int, starts: Int = .max, per period: Interval? = nil, maxWaiting: Int = .max) {
        let admission = Admission(places: places, starts: period == nil ? nil : starts, maxWaiting: maxWaiting)
        state = Locked(State(admission: admission))
        self.period = period
    }

    @inline(__always)
    func read<Output>(_ part: (Admission) -> Output) -> Output {
        state.withLock { part($0.admission) }
    }

    // MARK: Coming and going

    /// Lets the caller in and returns true, if there is room and nobody is ahead. With `starting`, it also `didStart()`.
    func enterNow(starting: Bool = false) -> Bool {
        let isIn = state.withLock { state in
            guard !state.isAdmitting, state.admission.enterNow() else { return false }
            if starting { state.admission.didStart() }
            return true
        }
        if isIn, starting { beginPeriod() }
        return isIn
    }

    /// Puts `waiter` in line and returns true, unless the line is full. If there is room, this lets it in.
    func lineUp(_ waiter: Waiter) -> Bool {
        let (isInLine, mustAdmit) = state.withLock { ($0.admission.lineUp(waiter), $0.needsAdmitting) }
        if mustAdmit { admit() }
        return isInLine
    }

    /// Notes that one who was let in has begun its work. The period counts from now.
    func didStart() {
        state.withLock { $0.admission.didStart() }
        beginPeriod()
    }

    private func beginPeriod() {
        guard let period, period < .forever else { return }
        let alarm = Alarm(after: period, on: currentTimekeeper) { [self] isDue in
            // The waiters end with the virtual clock that they were waiting for, and do not all start at once.
            for waiter in isDue ? [] : state.withLock({ $0.admission.admitAll() }) { waiter.endWait(isAdmitted: false) }
            state.withLock { $0.admission.restoreStart() }
            admit()
        }
        alarm.timekeeper.add(alarm)
    }

    /// Takes `waiter` out of the line, or else gives back a place. Returns whether the caller must call `admit()`.
    func leave(_ waiter: Waiter?, hasStarted: Bool) -> Bool {
        state.withLock { state in
            if waiter.map({ state.admission.withdraw($0) }) != true { state.admission.leave(hasStarted: hasStarted) }
            return state.needsAdmitting || (state.admission.isIdle && !state.idleWaiters.isEmpty)
        }
    }

    /// Takes `waiter` out of the line and returns true, if it is there.
    @discardableResult
    func withdraw(_ waiter: Waiter) -> Bool {
        state.withLock { $0.admission.withdraw(waiter) }
    }

    /// Lets in all for whom there is room, unless another thread is doing so. If none is left, it tells the idle waiters.
    @Sendable func admit() {
        var isOwner = false
        while true {
            let (next, idle) = state.withLock { state -> (Waiter?, [Waiter]) in
                guard isOwner || !state.isAdmitting else { return (nil, []) }
                let next = state.admission.admitNext()
                state.isAdmitting = next != nil
                return (next, state.admission.isIdle ? state.idleWaiters.removeAll() : [])
            }
            for waiter in idle { waiter.endWait(isAdmitted: true) }
            guard let next else { return }
            isOwner = true
            next.endWait(isAdmitted: true)
        }
    }

    // MARK: Steering

    func move(_ waiter: Waiter, to change: (LinePriority) -> LinePriority) {
        state.withLock { $0.admission.move(waiter, to: change) }
    }

    func setPaused(_ isPaused: Bool) {
        state.withLock { $0.admission.isPaused = isPaused }
        admit()
    }

    /// Ends the wait of `waiter` once nothing waits or runs, which may be now.
    func notifyWhenIdle(_ waiter: Waiter) {
        let mustWait = state.withLock { state in
            if !state.admission.isIdle { state.idleWaiters.append(waiter) }
            return !state.admission.isIdle
        }
        if !mustWait { waiter.endWait(isAdmitted: true) }
    }

    func stopNotifying(_ waiter: Waiter) {
        state.withLock { if waiter.isInLine { $0.idleWaiters.remove(waiter) } }
    }
}
