/// Timers in the order they fire: by deadline, and then in the order they were added.
struct TimerQueue {
    typealias Work = @Sendable () -> Void

    private struct Entry: Comparable {
        let deadline: Duration
        let ticket: Int

        static func < (lhs: Entry, rhs: Entry) -> Bool { (lhs.deadline, lhs.ticket) < (rhs.deadline, rhs.ticket) }
    }

    /// A binary min-heap. A removed timer's entry stays until it comes to the top, but its work goes at once.
    private var heap: [Entry] = []
    private var work: [Int: Work] = [:]
    private var lastTicket: Int = 0

    var count: Int { work.count }

    /// Adds a timer in O(log *n*), and returns the ticket that removes it.
    mutating func insert(_ body: @escaping Work, at deadline: Duration) -> Int {
        lastTicket += 1
        work[lastTicket] = body
        heap.append(Entry(deadline: deadline, ticket: lastTicket))
        var child = heap.count - 1
        while child > 0, heap[child] < heap[(child - 1) / 2] {
            heap.swapAt(child, (child - 1) / 2)
            child = (child - 1) / 2
        }
        return lastTicket
    }

    mutating func remove(_ ticket: Int) -> Work? {
        work.removeValue(forKey: ticket)
    }

    mutating func removeFirst(dueBy end: Duration) -> (deadline: Duration, work: Work)? {
        while let first = heap.first, first.deadline <= end {
            removeTop()
            if let body = remove(first.ticket) { return (first.deadline, body) }
        }
        return nil
    }

    private mutating func removeTop() {
        heap.swapAt(0, heap.count - 1)
        heap.removeLast()
        var parent = 0
        while let child = [2 * parent + 1, 2 * parent + 2].filter(heap.indices.contains).min(by: { heap[$0] < heap[$1] }
        ),
            heap[child] < heap[parent]
        {
            heap.swapAt(parent, child)
            parent = child
        }
    }
}
