/// An `Admission` under its lock, with the timers of its rate. It serves queues and the limited `when`.
final class Limiter: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    typealias Waiter = Admission.Waiter

    private let period: Interval?
    private var admission: Admission

    /// Those who wait for nothing to wait or run. They take no place.
    private var idleWaiters: Line<Waiter> = Line()

    /// One thread at a time lets waiters in, in a loop, so that they start in order and cost no stack.
    private var isAdmitting: Bool = false

    init(places: Int, starts: Int = .max, per period: Interval? = nil, maxWaiting: Int = .max) {
        admission = Admission(places: places, starts: period == nil ? nil : starts, maxWaiting: maxWaiting)
        self.period = period
    }

    func read<Output>(_ part: (Admission) -> Output) -> Output {
        locked { part(admission) }
    }

    private var needsAdmitting: Bool { !isAdmitting && admission.canAdmit }

    // MARK: Coming and going

    /// Lets the caller in and returns true, if there is room and nobody is ahead. With `starting`, it also `didStart()`.
    func enterNow(starting: Bool = false) -> Bool {
        let isIn = locked {
            guard !isAdmitting, admission.enterNow() else { return false }
            if starting { admission.didStart() }
            return true
        }
        if isIn, starting { beginPeriod() }
        return isIn
    }

    /// Puts `waiter` in line and returns true, unless the line is full. If there is room, this lets it in.
    func lineUp(_ waiter: Waiter) -> Bool {
        let (isInLine, mustAdmit) = locked { (admission.lineUp(waiter), needsAdmitting) }
        if mustAdmit { admit() }
        return isInLine
    }

    /// Notes that one who was let in has begun its work. The period counts from now.
    func didStart() {
        locked { admission.didStart() }
        beginPeriod()
    }

    private func beginPeriod() {
        guard let period, period < .forever else { return }
        let alarm = Alarm(after: period, on: currentTimekeeper) { [self] isDue in
            // The waiters end with the virtual clock that they were waiting for, and do not all start at once.
            for waiter in isDue ? [] : locked({ admission.admitAll() }) { waiter.endWait(isAdmitted: false) }
            locked { admission.restoreStart() }
            admit()
        }
        alarm.timekeeper.add(alarm)
    }

    /// Takes `waiter` out of the line, or else gives back a place. Returns whether the caller must call `admit()`.
    func leave(_ waiter: Waiter?, hasStarted: Bool) -> Bool {
        locked {
            if waiter.map({ admission.withdraw($0) }) != true { admission.leave(hasStarted: hasStarted) }
            return needsAdmitting || (admission.isIdle && !idleWaiters.isEmpty)
        }
    }

    /// Takes `waiter` out of the line and returns true, if it is there.
    @discardableResult
    func withdraw(_ waiter: Waiter) -> Bool {
        locked { admission.withdraw(waiter) }
    }

    /// Lets in all for whom there is room, unless another thread is doing so.
    @Sendable func admit() {
        var isOwner = false
        while true {
            let (next, idle) = locked { () -> (Waiter?, [Waiter]) in
                guard isOwner || !isAdmitting else { return (nil, []) }
                let next = admission.admitNext()
                isAdmitting = next != nil
                return (next, admission.isIdle ? idleWaiters.removeAll() : [])
            }
            for waiter in idle { waiter.endWait(isAdmitted: true) }
            guard let next else { return }
            isOwner = true
            next.endWait(isAdmitted: true)
        }
    }

    // MARK: Steering

    func move(_ waiter: Waiter, to change: (LinePriority) -> LinePriority) {
        locked { admission.move(waiter, to: change) }
    }

    func setPaused(_ isPaused: Bool) {
        locked { admission.isPaused = isPaused }
        admit()
    }

    /// Ends the wait of `waiter` once nothing waits or runs, which may be now.
    func notifyWhenIdle(_ waiter: Waiter) {
        let mustWait = locked {
            if !admission.isIdle { idleWaiters.append(waiter) }
            return !admission.isIdle
        }
        if !mustWait { waiter.endWait(isAdmitted: true) }
    }

    func stopNotifying(_ waiter: Waiter) {
        locked { if waiter.isInLine { idleWaiters.remove(waiter) } }
    }
}
