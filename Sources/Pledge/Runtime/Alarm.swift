/// One timer.
@usableFromInline
package final class Alarm: HeapMember, @unchecked Sendable {  // Sound: its queue's lock guards the variables.
    package let timekeeper: any Timekeeper
    package let deadline: Interval

    /// Called with true at the deadline, or with false if the clock ends before that.
    package let ring: @Sendable (_ isDue: Bool) -> Void

    fileprivate var ticket: UInt64 = 0
    var position: Int?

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

    func precedes(_ other: Alarm) -> Bool {
        deadline == other.deadline ? ticket < other.ticket : deadline < other.deadline
    }
}

/// Alarms in the order they ring: by deadline, and then in the order they were added. Each change is O(log *n*).
package struct AlarmQueue {
    private var heap: Heap<Alarm> = Heap()
    private var lastTicket: UInt64 = 0

    package init() {}

    package var count: Int { heap.count }

    package var first: Alarm? { heap.first }

    package mutating func insert(_ alarm: Alarm) {
        lastTicket += 1
        alarm.ticket = lastTicket
        heap.update(alarm)
    }

    package mutating func remove(_ alarm: Alarm) {
        heap.remove(alarm)
    }

    package mutating func removeFirst(dueBy time: Interval) -> Alarm? {
        guard let first, first.deadline <= time else { return nil }
        remove(first)
        return first
    }
}
