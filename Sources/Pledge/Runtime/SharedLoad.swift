/// The work of a flight or a cache for one key, as the code inside it sees it. It travels in that code's environment.
///
/// Each load notes the loads that it has joined, which tells when one more join would close a ring.
package final class SharedLoad: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
    /// One load's wait for another. End it exactly once.
    final class Wait: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        private let waiter: SharedLoad
        fileprivate let joined: SharedLoad

        /// Whether the waiter cannot return before this wait is over.
        fileprivate let isSure: Bool

        fileprivate init(of waiter: SharedLoad, for joined: SharedLoad, isSure: Bool) {
            self.waiter = waiter
            self.joined = joined
            self.isSure = isSure
        }

        @Sendable func end() {
            SharedLoad.graph.locked {
                waiter.waits.remove(self)
                joined.waiterCount -= 1
            }
        }
    }

    enum Joining {
        case waits(Wait)

        /// The other load waits for this one. If that is sure at every step, neither can ever return.
        case closesRing(isSure: Bool)
    }

    /// One lock for all loads, so that of two which join each other at once, one sees the ring.
    private static let graph: Lockable = Lockable()

    // Guarded by that lock.
    private var waits: Line<Wait> = Line()
    private var waiterCount: Int = 0

    /// The task of the load's async closure, and those that Pledge's forms run for it. Guarded by the load's own lock.
    private var tasks: Set<Int> = []

    /// The load that the caller is inside.
    static var current: SharedLoad? { Environment.active?.load }

    /// The load that cannot return before the current task's work is done.
    package static var awaitingCurrentTask: SharedLoad? {
        guard let load = current, let task = currentTask else { return nil }
        return load.locked { load.tasks.contains(task) } ? load : nil
    }

    /// A number that tells the current task from others. Its handle would too, but must not be kept.
    private static var currentTask: Int? { withUnsafeCurrentTask { $0?.hashValue } }

    /// Notes that the load begins or ceases to wait for the current task.
    package func setAwaitsCurrentTask(_ awaits: Bool) {
        guard let task = SharedLoad.currentTask else { return }
        locked {
            if awaits { tasks.insert(task) } else { tasks.remove(task) }
        }
    }

    func join(_ other: SharedLoad, isSure: Bool) -> Joining {
        SharedLoad.graph.locked {
            if other.leads(to: self, by: { _ in true }) {
                return .closesRing(isSure: isSure && other.leads(to: self, by: \.isSure))
            }
            let wait = Wait(of: self, for: other, isSure: isSure)
            waits.append(wait)
            other.waiterCount += 1
            return .waits(wait)
        }
    }

    private func leads(to goal: SharedLoad, by isFollowed: (Wait) -> Bool) -> Bool {
        guard goal.waiterCount > 0 else { return self === goal }
        var open = [self]
        var seen: Set<ObjectIdentifier> = []
        while let load = open.popLast() {
            if load === goal { return true }
            guard seen.insert(ObjectIdentifier(load)).inserted else { continue }
            open += load.waits.members.filter(isFollowed).map(\.joined)
        }
        return false
    }
}
