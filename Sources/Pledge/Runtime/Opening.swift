/// The opening of a resource, as the handlers and tasks inside it see it. It travels in their environment.
///
/// What a promise or a `withTimeout` gives in there may be the resource, which somebody has to close. So neither heeds the
/// cancellation of the opening, and a `withTimeout` gives back a value that comes late.
package final class Opening: Sendable {
    private struct State {
        var isCancelled: Bool = false
        var hasEnded: Bool = false
        var putOff: [@Sendable () -> Void] = []
    }

    private let state: Locked<State> = Locked(State())

    /// Whether the caller is inside an opening. A task that the opening has left running, such as a heartbeat, is not.
    package static var isUnderWay: Bool { Environment.active?.opening?.state.withLock { !$0.hasEnded } ?? false }

    package init() {}

    /// The opening whose cancellation would reach code in `environment`.
    package static func around(_ environment: Environment?) -> Opening? {
        environment?.isCancelledWithOpening == true ? environment?.opening : nil
    }

    /// Whether the opening is under way, and has been cancelled.
    package var isCancelled: Bool { state.withLock { $0.isCancelled && !$0.hasEnded } }

    /// Call it before the task of the opening is cancelled.
    package func noteCancellation() {
        state.withLock { $0.isCancelled = true }
    }

    /// Keeps `cancel` until the opening has ended and returns true, if that `isCancelled`.
    ///
    /// A task cannot tell who has cancelled it. But what is still waiting at the end is no part of the resource.
    package func putsOff(_ cancel: @escaping @Sendable () -> Void) -> Bool {
        state.withLock { state in
            guard state.isCancelled, !state.hasEnded else { return false }
            state.putOff.append(cancel)
            return true
        }
    }

    package func end() {
        let putOff = state.withLock { state in
            state.hasEnded = true
            defer { state.putOff = [] }
            return state.putOff
        }
        for cancel in putOff { cancel() }
    }
}
