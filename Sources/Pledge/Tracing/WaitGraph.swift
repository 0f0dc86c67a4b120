/// Who waits for whom among the boxes that the watch has listed. Building it is linear, apart from a sort by age.
struct WaitGraph {
    struct Node {
        let entry: Watch.Entry
        let snapshot: Snapshot
        fileprivate let index: Int
        fileprivate var sources: [Int] = []
        fileprivate var consumers: [Int] = []

        /// If the box is one of a ring, the next one up.
        fileprivate var nextInRing: Int?

        var isInRing: Bool { nextInRing != nil }

        /// Whether it waits for a resolver that is expected to be called. One that relays another box is not the cause.
        var awaitsResolver: Bool { snapshot.activity?.isOptional == false && snapshot.sources.isEmpty }
    }

    /// The oldest first.
    private(set) var nodes: [Node]

    init(_ entries: [Watch.Entry]) {
        nodes = entries.sorted { $0.serial < $1.serial }.enumerated().map {
            Node(entry: $1, snapshot: $1.box.snapshot, index: $0)
        }
        let indices = Dictionary(uniqueKeysWithValues: nodes.map { (ObjectIdentifier($0.entry.box), $0.index) })
        for index in nodes.indices {
            nodes[index].sources = nodes[index].snapshot.sources.compactMap { indices[ObjectIdentifier($0.box)] }
            for source in nodes[index].sources { nodes[source].consumers.append(index) }
        }
        findRings()
    }

    /// The boxes that no other waits for, and one from each ring that has no such end.
    var ends: [any Traced] {
        var isSeen = nodes.map { _ in false }
        return nodes.filter { node in
            guard node.isInRing, !isSeen[node.index] else { return node.consumers.isEmpty }
            let ring = ring(through: node)
            for member in ring { isSeen[member.index] = true }
            return ring.allSatisfy { $0.consumers.count == 1 }
        }.map(\.entry.box)
    }

    /// A way from each cause down to the end of its chain, unless it meets one that has been reported or found before.
    func paths(to causes: [Node]) -> [[Node]] {
        var isTaken = nodes.map(\.entry.isReported)
        return causes.compactMap { cause in
            if isTaken[cause.index] { return nil }
            // All of a ring is one cause, and its way down begins wherever it has another consumer.
            var path = cause.isInRing ? ring(through: cause) : [cause]
            let isNew = path.allSatisfy { !isTaken[$0.index] }
            for node in path { isTaken[node.index] = true }
            guard isNew else { return nil }
            let own = Set(path.map(\.index))
            var next = path.lazy.flatMap(\.consumers).first { !own.contains($0) }
            while let index = next {
                if isTaken[index] { return nil }
                isTaken[index] = true
                path.append(nodes[index])
                next = nodes[index].consumers.first
            }
            return path
        }
    }

    /// The trace of the last box of `path`, which keeps to that path and ends at its cause.
    func trace(along path: [Node]) -> PromiseTrace {
        let boxes = Set(path.map { ObjectIdentifier($0.entry.box) })
        return PendingPath.trace(of: path[path.count - 1].entry.box) { sources in
            sources.first { boxes.contains(ObjectIdentifier($0.box)) }
        }
    }

    private func ring(through start: Node) -> [Node] {
        Array(sequence(first: start) { $0.nextInRing == start.index ? nil : $0.nextInRing.map { nodes[$0] } })
    }

    /// Peels off the boxes that wait for nothing, again and again. Each that remains leads up into a ring.
    private mutating func findRings() {
        var waitCounts = nodes.map(\.sources.count)
        var free = nodes.indices.filter { waitCounts[$0] == 0 }
        while let index = free.popLast() {
            for consumer in nodes[index].consumers {
                waitCounts[consumer] -= 1
                if waitCounts[consumer] == 0 { free.append(consumer) }
            }
        }
        let above = nodes.map { $0.sources.first { waitCounts[$0] > 0 } }
        var visitors = [Int?](repeating: nil, count: nodes.count)
        for start in nodes.indices {
            var next = Optional(start)
            while let index = next, visitors[index] == nil {
                visitors[index] = start
                next = above[index]
            }
            while let index = next, visitors[index] == start, !nodes[index].isInRing {
                next = above[index]
                nodes[index].nextInRing = next
            }
        }
    }
}
