/// The opening of a resource, as the handlers and tasks inside it see it. It travels in their environment.
///
/// A value that comes late in there may be the resource, which somebody has to close. So `withTimeout` gives it back.
package final class Opening: Sendable {
    /// Whether the caller is inside an opening. A task that the opening has left running, such as a heartbeat, is not.
    package static var isUnderWay: Bool { Environment.active?.opening?.hasEnded.withLock { $0 } == false }

    private let hasEnded: Locked<Bool> = Locked(false)

    package init() {}

    package func end() {
        hasEnded.withLock { $0 = true }
    }
}
