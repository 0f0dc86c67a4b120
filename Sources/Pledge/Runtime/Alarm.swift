/// One timer.
@usableFromInline
package final class Alarm: @unchecked Sendable {  // Sound: the lock around its `AlarmQueue` guards the variables.
    package let timekeeper: any Timekeeper
    package let deadline: Interval

    /// Called with true at the deadline, or with false if the clock ends before that.
    package let ring: @Sendable (_ isDue: Bool) -> Void

    fileprivate var ticket: UInt64 = 0
    fileprivate var position: Int?

    /// Makes an alarm that has yet to be added to `timekeeper`.
    package init(at deadline: Interval, on timekeeper: any Timekeeper, ring: @escaping @Sendable (Bool) -> Void) {
        self.timekeeper = timekeeper
        self.deadline = deadline
        self.ring = ring
    }

    package convenience init(
        after delay: Interval, on timekeeper: any Timekeeper, ring: @escaping @Sendable (Bool) -> Void
    ) {
        self.init(at: timekeeper.now + delay, on: timekeeper, ring: ring)
    }

    var timeLeft: Interval { deadline - timekeeper.now }

    fileprivate func ringsBefore(_ other: Alarm) -> Bool {
        deadline == other.deadline ? ticket < other.ticket : deadline < other.deadline
    }
}

/// Alarms in the order they ring: by deadline, and then in the order they were added. Each change is O(log *n*).
package struct AlarmQueue {
    /// A binary min-heap, in which each alarm knows its position.
    private var heap: [Alarm] = []
    private var lastTicket: UInt64 = 0

    package init() {}

    package var count: Int { heap.count }

    package var first: Alarm? { heap.first }

    package mutating func insert(_ alarm: Alarm) {
        lastTicket += 1
        alarm.ticket = lastTicket
        heap.append(alarm)
        settle(alarm, near: heap.count - 1)
    }

    package mutating func remove(_ alarm: Alarm) {
        guard let position = alarm.position.take() else { return }
        let last = heap.removeLast()
        if last !== alarm { settle(last, near: position) }
    }

    package mutating func removeFirst(dueBy time: Interval) -> Alarm? {
        guard let first, first.deadline <= time else { return nil }
        remove(first)
        return first
    }

    /// Puts `alarm` where it belongs, above or below the gap at `position`.
    private mutating func settle(_ alarm: Alarm, near position: Int) {
        var gap = position
        while let other = parent(of: gap, after: alarm) ?? child(of: gap, before: alarm) {
            place(heap[other], at: gap)
            gap = other
        }
        place(alarm, at: gap)
    }

    private func parent(of position: Int, after alarm: Alarm) -> Int? {
        position > 0 && alarm.ringsBefore(heap[(position - 1) / 2]) ? (position - 1) / 2 : nil
    }

    private func child(of position: Int, before alarm: Alarm) -> Int? {
        var child = 2 * position + 1
        if child + 1 < heap.count, heap[child + 1].ringsBefore(heap[child]) { child += 1 }
        return child < heap.count && heap[child].ringsBefore(alarm) ? child : nil
    }

    private mutating func place(_ alarm: Alarm, at position: Int) {
        heap[position] = alarm
        alarm.position = position
    }
}
