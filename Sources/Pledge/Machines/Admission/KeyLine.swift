extension Admission {
    /// The waiters of one key, by priority and then in order, and that key's own meters.
    final class KeyLine: HeapMember {
        let key: AnyKey?
        let meters: [Meter]

        /// How many waiters, jobs and expiries need the key to be remembered.
        @exclusivity(unchecked) var useCount: Int = 0
        @exclusivity(unchecked) var position: Int?

        /// The waiter whose turn is next.
        @exclusivity(unchecked) private(set) var first: Waiter?

        /// One line for each priority that has been used, the highest first. There can be no more than 256.
        @exclusivity(unchecked) private var lines: [(priority: LinePriority, waiters: Line<Waiter>)] = []

        init(key: AnyKey?, rules: [Rule]) {
            self.key = key
            meters = rules.map { $0.makeMeter() }
        }

        var waiters: [Waiter] { lines.flatMap { Array($0.waiters.members) } }

        func precedes(_ other: KeyLine) -> Bool {
            guard let first, let rival = other.first else { return false }
            return first.priority == rival.priority ? first.number < rival.number : first.priority > rival.priority
        }

        func append(_ waiter: Waiter) {
            let index = index(of: waiter.priority)
            lines[index].waiters.append(waiter)
            if first.map({ $0.priority < waiter.priority }) ?? true { first = waiter }
        }

        func remove(_ waiter: Waiter) {
            let index = index(of: waiter.priority)
            lines[index].waiters.remove(waiter)
            if waiter === first {
                first = lines[index].waiters.first ?? lines.first { !$0.waiters.isEmpty }?.waiters.first
            }
        }

        private func index(of priority: LinePriority) -> Int {
            let index = lines.firstIndex { $0.priority <= priority } ?? lines.count
            if index == lines.count || lines[index].priority != priority { lines.insert((priority, Line()), at: index) }
            return index
        }
    }
}
