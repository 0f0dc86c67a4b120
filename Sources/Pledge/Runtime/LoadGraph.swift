/// Which shared loads have joined which others. That tells when one more join would close a ring.
enum LoadGraph {
    /// One load's wait for another. Remove it exactly once.
    final class Edge: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        fileprivate let waiter: SharedLoad
        fileprivate let joined: SharedLoad

        /// Whether the waiter cannot return before this wait is over.
        fileprivate let isSure: Bool

        /// Whether the join has named no priority, and so has the waiter's.
        fileprivate let passesPriority: Bool

        fileprivate init(from waiter: SharedLoad, to joined: SharedLoad, isSure: Bool, passesPriority: Bool) {
            self.passesPriority = passesPriority
            self.waiter = waiter
            self.joined = joined
            self.isSure = isSure
        }
    }

    struct Edges {
        fileprivate var outgoing: Line<Edge> = Line()
        fileprivate var incomingCount: Int = 0
    }

    enum Joining {
        case added(Edge)

        /// The other load waits for this one. If that is sure at every step, neither can ever return.
        case closesRing(isSure: Bool)
    }

    /// One lock for all loads, so that of two which join each other at once, one sees the ring.
    private static let lock: Lockable = Lockable()

    static func join(_ waiter: SharedLoad, to other: SharedLoad, isSure: Bool, passesPriority: Bool) -> Joining {
        lock.locked {
            if leads(from: other, to: waiter, by: { _ in true }) {
                return .closesRing(isSure: isSure && leads(from: other, to: waiter, by: \.isSure))
            }
            let edge = Edge(from: waiter, to: other, isSure: isSure, passesPriority: passesPriority)
            waiter.edges.outgoing.append(edge)
            other.edges.incomingCount += 1
            return .added(edge)
        }
    }

    /// The loads that rise with `load`.
    static func dependencies(of load: SharedLoad) -> [SharedLoad] {
        lock.locked { load.edges.outgoing.members.filter(\.passesPriority).map(\.joined) }
    }

    static func remove(_ edge: Edge) {
        lock.locked {
            edge.waiter.edges.outgoing.remove(edge)
            edge.joined.edges.incomingCount -= 1
        }
    }

    private static func leads(from start: SharedLoad, to goal: SharedLoad, by isFollowed: (Edge) -> Bool) -> Bool {
        guard goal.edges.incomingCount > 0, !start.edges.outgoing.isEmpty else { return start === goal }
        var open = [start]
        var seen: Set<ObjectIdentifier> = []
        while let load = open.popLast() {
            if load === goal { return true }
            guard seen.insert(ObjectIdentifier(load)).inserted else { continue }
            open += load.edges.outgoing.members.filter(isFollowed).map(\.joined)
        }
        return false
    }
}
