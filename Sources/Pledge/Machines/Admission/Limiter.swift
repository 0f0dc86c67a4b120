/// An `Admission` under its lock, with its timers. It serves queues and the limited `when`.
final class Limiter: Sendable {
    typealias Waiter = Admission.Waiter

    private struct State {
        var admission: Admission

        /// Those who wait for nothing to wait or run. They take no place.
        var idleWaiters: Line<Waiter> = Line()

        /// One thread at a time ends waits, in a loop, so that they end in order and cost no stack.
        var isAdmitting: Bool = false

        var needsAdmitting: Bool {
            !isAdmitting && (admission.hasDecision || (admission.isIdle && !idleWaiters.isEmpty))
        }
    }

    /// Whether its only limit is a width. Then a job that finds a place needs no waiter, and its result does not matter.
    let isPlain: Bool
    private let state: Locked<State>

    init(rules: [Admission.Rule], maxWaiting: Int = .max) {
        isPlain = rules.allSatisfy(\.isWidth)
        state = Locked(State(admission: Admission(rules: rules, maxWaiting: maxWaiting)))
    }

    @inline(__always)
    func read<Output>(_ part: (Admission) -> Output) -> Output {
        state.withLock { part($0.admission) }
    }

    /// Gives the machine an event, and then ends the waits that are over.
    @inline(__always)
    func change<Output>(_ event: (inout Admission) -> Output) -> Output {
        let (output, mustAdmit) = state.withLock { (event(&$0.admission), $0.needsAdmitting) }
        if mustAdmit { admit() }
        return output
    }

    // MARK: Coming and going

    /// Takes a place with no waiter and returns true, if the limiter is plain, has room, and nobody is ahead.
    func takePlace(starting: Bool = false) -> Bool {
        isPlain
            && state.withLock { state in
                guard !state.isAdmitting, state.admission.takePlace() else { return false }
                if starting { state.admission.didStart() }
                return true
            }
    }

    /// Notes that `waiter` has begun its work. Windows count from now.
    func didStart(_ waiter: Waiter) {
        state.withLock { $0.admission.didStart() }
        if !isPlain { tellMeters(of: waiter) { $0.didStart(waiter, on: $1) } }
    }

    func didSettle(_ waiter: Waiter, with feedback: Admission.Feedback) {
        tellMeters(of: waiter) { $0.didSettle(waiter, with: feedback, on: $1) }
    }

    /// Gives back what `waiter` has, or with `nil` a place from `takePlace()`. Returns whether the caller must `admit()`.
    func leave(_ waiter: Waiter?, hasStarted: Bool) -> Bool {
        state.withLock { state in
            if let waiter {
                state.admission.leave(waiter, hasStarted: hasStarted)
            } else {
                state.admission.freePlace(hasStarted: hasStarted)
            }
            return state.needsAdmitting
        }
    }

    /// Takes `waiter` out of the line and returns true, if it is there. That ends no other wait until it `leave`s.
    @discardableResult
    func withdraw(_ waiter: Waiter) -> Bool {
        state.withLock { $0.admission.withdraw(waiter) }
    }

    /// Ends all waits that are over, unless another thread is doing so. If nobody is left, it tells the idle waiters.
    @Sendable func admit() {
        var isOwner = false
        while true {
            let (next, idle) = state.withLock { state -> (Admission.Decision?, [Waiter]) in
                guard isOwner || !state.isAdmitting else { return (nil, []) }
                let next = state.admission.nextDecision()
                state.isAdmitting = next != nil
                return (next, next == nil && state.admission.isIdle ? state.idleWaiters.removeAll() : [])
            }
            for waiter in idle { waiter.endWait(refusal: nil) }
            guard let next else { return }
            isOwner = true
            next.waiter.endWait(refusal: next.refusal)
        }
    }

    // MARK: Timers

    private func tellMeters(of waiter: Waiter, _ event: (Admission.Meter, any Timekeeper) -> [Admission.Expiry]) {
        let clock = currentTimekeeper
        let (expiries, mustAdmit) = state.withLock { state in
            (state.admission.tellMeters(of: waiter) { event($0, clock) }, state.needsAdmitting)
        }
        for expiry in expiries where !expiry.isEndless {
            clock.add(Alarm(at: expiry.time, on: clock) { self.expire(expiry, isDue: $0) })
        }
        if mustAdmit { admit() }
    }

    private func expire(_ expiry: Admission.Expiry, isDue: Bool) {
        _ = change { admission in
            // The waiters end with the virtual clock that they were waiting for, and do not all start at once.
            if !isDue, admission.waitingCount > 0 { admission.refuse(admission.waiters, .clockEnded) }
            return admission.expire(expiry)
        }
    }

    // MARK: Idleness

    /// Ends the wait of `waiter` once nothing waits or runs, which may be now.
    func notifyWhenIdle(_ waiter: Waiter) {
        let mustWait = state.withLock { state in
            if !state.admission.isIdle { state.idleWaiters.append(waiter) }
            return !state.admission.isIdle
        }
        if !mustWait { waiter.endWait(refusal: nil) }
    }

    func stopNotifying(_ waiter: Waiter) {
        state.withLock { if waiter.isInLine { $0.idleWaiters.remove(waiter) } }
    }
}
