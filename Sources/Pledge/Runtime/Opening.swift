/// The opening of a resource, as the handlers and tasks inside it see it. It travels in their environment.
///
/// What a promise or a `withTimeout` gives in there may be the resource, which somebody has to close. So neither heeds the
/// cancellation of the opening, and a `withTimeout` gives back a value that comes late.
package final class Opening: Sendable {
    private let state: Locked<(isCancelled: Bool, hasEnded: Bool)> = Locked((false, false))

    /// The deadline around the opening. Code that has another is inside a `withTimeout`, which may cancel it.
    private let deadline: Deadline? = Environment.active?.deadline

    /// Whether the caller is inside an opening. A task that the opening has left running, such as a heartbeat, is not.
    package static var isUnderWay: Bool { Environment.active?.opening?.state.withLock { !$0.hasEnded } ?? false }

    package init() {}

    /// The opening whose cancellation would reach code in `environment`.
    package static func around(_ environment: Environment?) -> Opening? {
        guard let opening = environment?.opening, opening.deadline === environment?.deadline else { return nil }
        return opening
    }

    /// Whether the opening is under way, and is the reason why a task inside it is cancelled.
    package var isCancelled: Bool { state.withLock { $0.isCancelled && !$0.hasEnded } }

    /// Call it before the task of the opening is cancelled.
    package func noteCancellation() {
        state.withLock { $0.isCancelled = true }
    }

    package func end() {
        state.withLock { $0.hasEnded = true }
    }
}
