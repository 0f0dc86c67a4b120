/// Who may start: a limited number at a time, at a limited rate, by priority and then in order.
///
/// Whoever is let in takes a *place* and a *start*. The place comes back when it leaves. The start comes back when it turns
/// out to be unused, or else with `restoreStart()`, one period after it was used.
@usableFromInline
package struct Admission {
    /// Something that waits to be let in.
    @usableFromInline
    package class Waiter: LineMember, @unchecked Sendable {  // Sound: its admission's lock guards it.
        fileprivate final var priority: LinePriority

        init(priority: LinePriority = .standard) {
            self.priority = priority
        }

        /// Called outside the lock, in order, one at a time. `isAdmitted` is false if the virtual clock that the waiter
        /// needed has ended. It must leave either way.
        func endWait(isAdmitted: Bool) {}
    }

    private let maxWaiting: Int
    private var freePlaces: Int

    /// `nil` if there is no rate.
    private var freeStarts: Int?

    /// One line for each priority that has been used, the highest first. There can be no more than 256.
    private var lines: [(priority: LinePriority, waiters: Line<Waiter>)] = []

    var isPaused: Bool = false
    private(set) var waitingCount: Int = 0
    private(set) var runningCount: Int = 0

    /// How many have been let in, and have neither started nor left.
    private(set) var unstartedCount: Int = 0

    init(places: Int, starts: Int? = nil, maxWaiting: Int = .max) {
        freePlaces = places
        freeStarts = starts
        self.maxWaiting = maxWaiting
    }

    var isIdle: Bool { waitingCount == 0 && runningCount == 0 }

    /// Whether `admitNext()` has anyone to give.
    var canAdmit: Bool { waitingCount > 0 && room > 0 }

    /// Those who are in line, in order.
    var waiters: [Waiter] { lines.flatMap { Array($0.waiters.members) } }

    private var room: Int { isPaused ? 0 : min(freePlaces, freeStarts ?? .max) }

    // MARK: Coming

    /// Lets the caller in and returns true, if there is room and nobody is ahead.
    mutating func enterNow() -> Bool {
        guard waitingCount == 0, room > 0 else { return false }
        letIn(1)
        return true
    }

    /// Puts `waiter` in line and returns true, unless the line is full.
    mutating func lineUp(_ waiter: Waiter) -> Bool {
        guard waitingCount - max(room, 0) < maxWaiting else { return false }
        lines[line(for: waiter.priority)].waiters.append(waiter)
        waitingCount += 1
        return true
    }

    /// Lets the first waiter in, if there is room.
    mutating func admitNext() -> Waiter? {
        guard canAdmit, let index = lines.firstIndex(where: { !$0.waiters.isEmpty }) else { return nil }
        waitingCount -= 1
        letIn(1)
        return lines[index].waiters.removeFirst()
    }

    /// Lets all in whatever the limits, only to be turned away.
    mutating func admitAll() -> [Waiter] {
        letIn(waitingCount)
        waitingCount = 0
        return lines.indices.flatMap { lines[$0].waiters.removeAll() }
    }

    private mutating func letIn(_ count: Int) {
        freePlaces -= count
        freeStarts? -= count
        runningCount += count
        unstartedCount += count
    }

    mutating func didStart() {
        unstartedCount -= 1
    }

    // MARK: Going

    /// Takes `waiter` out of the line and returns true, if it is there.
    mutating func withdraw(_ waiter: Waiter) -> Bool {
        guard waiter.isInLine else { return false }
        lines[line(for: waiter.priority)].waiters.remove(waiter)
        waitingCount -= 1
        return true
    }

    /// Gives back a place.
    mutating func leave(hasStarted: Bool) {
        freePlaces += 1
        runningCount -= 1
        if hasStarted { return }
        unstartedCount -= 1
        restoreStart()
    }

    mutating func restoreStart() {
        freeStarts? += 1
    }

    // MARK: Priorities

    /// Gives `waiter` the priority that `change` makes of its own. If that is another, it goes to the back of that line.
    mutating func move(_ waiter: Waiter, to change: (LinePriority) -> LinePriority) {
        let priority = change(waiter.priority)
        guard priority != waiter.priority else { return }
        if waiter.isInLine {
            lines[line(for: waiter.priority)].waiters.remove(waiter)
            lines[line(for: priority)].waiters.append(waiter)
        }
        waiter.priority = priority
    }

    private mutating func line(for priority: LinePriority) -> Int {
        let index = lines.firstIndex { $0.priority <= priority } ?? lines.count
        if index == lines.count || lines[index].priority != priority { lines.insert((priority, Line()), at: index) }
        return index
    }
}
