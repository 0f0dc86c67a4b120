/// The opening of a resource, as the handlers and tasks inside it see it. It travels in their environment.
///
/// A value that comes late in there may be the resource, which somebody has to close. So `withTimeout` gives it back.
package final class Opening: Sendable {
    /// Whether the caller is inside an opening. A task that the opening has left running, such as a heartbeat, is not.
    package static var isUnderWay: Bool { Environment.active?.opening?.hasEnded.withLock { $0 } == false }

    private let hasEnded: Locked<Bool> = Locked(false)

    package init() {}

    /// Starts work that other callers share. It is no part of an opening, so none of them gets a value that was cut short.
    static func leaving<Output>(_ start: () -> Output) -> Output {
        isUnderWay ? Environment.activate(Environment(opening: nil), start) : start()
    }

    package func end() {
        hasEnded.withLock { $0 = true }
    }
}
