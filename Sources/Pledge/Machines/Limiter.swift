/// Hands out a limited number of places, at a limited rate, by priority and then in order.
///
/// It serves queues, for promise jobs and async callers alike, and the limited `when`. Whoever is let in takes a *place*
/// and a *start*. The place comes back on `leave`, and the start one period after `didStart`.
@usableFromInline
package final class Limiter: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// Something that waits to be let in.
    @usableFromInline
    package class Waiter: LineMember, @unchecked Sendable {  // Sound: the limiter's lock guards the variable.
        fileprivate final var priority: TaskPriority

        init(priority: TaskPriority = .medium) {
            self.priority = priority
        }

        /// Called outside the lock, in order, one at a time. `isAdmitted` is false if the virtual clock that the waiter
        /// needed has ended. It must `leave` either way.
        func endWait(isAdmitted: Bool) {}
    }

    private let period: Interval?
    private let maxWaiting: Int

    private var freePlaces: Int
    private var freeStarts: Int
    private var counts: (waiting: Int, running: Int, unstarted: Int) = (0, 0, 0)
    private var isPaused: Bool = false

    /// One line for each priority that has been used, the highest first. There can be no more than 256.
    private var lines: [(priority: TaskPriority, waiters: Line<Waiter>)] = []
    private var idleWaiters: Line<Waiter> = Line()

    /// One thread at a time lets waiters in, in a loop, so that they start in order and cost no stack.
    private var isAdmitting: Bool = false

    init(places: Int, starts: Int = .max, per period: Interval? = nil, maxWaiting: Int = .max) {
        freePlaces = places
        freeStarts = starts
        self.period = period
        self.maxWaiting = maxWaiting
    }

    var waitingCount: Int { locked { counts.waiting } }

    var runningCount: Int { locked { counts.running } }

    /// Those who are in line, in order.
    var waiters: [Waiter] { locked { lines.flatMap { Array($0.waiters.members) } } }

    /// How many have been let in, and have neither started nor left.
    var unstartedCount: Int { locked { counts.unstarted } }

    private var room: Int { isPaused ? 0 : min(freePlaces, freeStarts) }

    private var needsAdmitting: Bool { !isAdmitting && counts.waiting > 0 && room > 0 }

    private var isIdle: Bool { counts.waiting == 0 && counts.running == 0 }

    // MARK: Coming and going

    /// Lets the caller in and returns true, if there is room and nobody is ahead.
    func enterNow() -> Bool {
        locked {
            guard counts.waiting == 0, !isAdmitting, room > 0 else { return false }
            take(1)
            return true
        }
    }

    /// Puts `waiter` in line and returns true, unless the line is full. Follow it with `admit()`.
    func lineUp(_ waiter: Waiter) -> Bool {
        locked {
            guard counts.waiting - max(room, 0) < maxWaiting else { return false }
            lines[line(for: waiter.priority)].waiters.append(waiter)
            counts.waiting += 1
            return true
        }
    }

    /// Notes that one who was let in has begun its work. The period counts from now.
    func didStart() {
        locked {
            counts.unstarted -= 1
            if period == nil { freeStarts += 1 }
        }
        guard let period, period < .forever else { return }
        let alarm = Alarm(after: period, on: currentTimekeeper) { [self] isDue in
            if !isDue { turnAwayWaiters() }
            locked { freeStarts += 1 }
            admit()
        }
        alarm.timekeeper.add(alarm)
    }

    /// Takes `waiter` out of the line, or else gives back a place, and a start that was not used. Returns whether the
    /// caller must call `admit()`.
    func leave(_ waiter: Waiter?, hasStarted: Bool) -> Bool {
        locked {
            if waiter.map(takeOutOfLine) != true {
                freePlaces += 1
                counts.running -= 1
                freeStarts += hasStarted ? 0 : 1
                counts.unstarted -= hasStarted ? 0 : 1
            }
            return needsAdmitting || (isIdle && !idleWaiters.isEmpty)
        }
    }

    /// Takes `waiter` out of the line, if it is there.
    func withdraw(_ waiter: Waiter) {
        _ = locked { takeOutOfLine(waiter) }
    }

    private func takeOutOfLine(_ waiter: Waiter) -> Bool {
        guard waiter.isInLine else { return false }
        lines[line(for: waiter.priority)].waiters.remove(waiter)
        counts.waiting -= 1
        return true
    }

    /// Lets in all for whom there is room, unless another thread is doing so.
    @Sendable func admit() {
        var next = locked { takeNext() }
        while let waiter = next {
            waiter.endWait(isAdmitted: true)
            next = locked {
                isAdmitting = false
                return takeNext()
            }
            withExtendedLifetime(waiter) {}
        }
        for waiter in locked({ isIdle ? idleWaiters.removeAll() : [] }) { waiter.endWait(isAdmitted: true) }
    }

    private func takeNext() -> Waiter? {
        guard needsAdmitting, let index = lines.firstIndex(where: { !$0.waiters.isEmpty }) else { return nil }
        isAdmitting = true
        counts.waiting -= 1
        take(1)
        return lines[index].waiters.removeFirst()
    }

    private func take(_ count: Int) {
        freePlaces -= count
        freeStarts -= count
        counts.running += count
        counts.unstarted += count
    }

    /// The waiters end with the virtual clock that they were waiting for, and do not all start at once.
    private func turnAwayWaiters() {
        let waiters = locked {
            take(counts.waiting)
            counts.waiting = 0
            return lines.indices.flatMap { lines[$0].waiters.removeAll() }
        }
        for waiter in waiters { waiter.endWait(isAdmitted: false) }
    }

    private func line(for priority: TaskPriority) -> Int {
        let index = lines.firstIndex { $0.priority <= priority } ?? lines.count
        if index == lines.count || lines[index].priority != priority { lines.insert((priority, Line()), at: index) }
        return index
    }

    // MARK: Steering

    /// Moves `waiter` to the back of those that have `priority`, if it is still waiting and has another.
    func move(_ waiter: Waiter, to priority: TaskPriority) {
        locked {
            guard waiter.isInLine, waiter.priority != priority else { return }
            lines[line(for: waiter.priority)].waiters.remove(waiter)
            waiter.priority = priority
            lines[line(for: priority)].waiters.append(waiter)
        }
    }

    func setPaused(_ isPaused: Bool) {
        locked { self.isPaused = isPaused }
        admit()
    }

    /// Ends the wait of `waiter` once nothing waits or runs, which may be now. It takes no place.
    func notifyWhenIdle(_ waiter: Waiter) {
        let mustWait = locked {
            if !isIdle { idleWaiters.append(waiter) }
            return !isIdle
        }
        if !mustWait { waiter.endWait(isAdmitted: true) }
    }

    func stopNotifying(_ waiter: Waiter) {
        locked { if waiter.isInLine { idleWaiters.remove(waiter) } }
    }
}
