import Pledge

/// Takes a transfer's progress to the user's handler: one report at a time, and only the latest of those that wait.
///
/// Each report travels as a promise, which brings it to the handler's actor and lets `stop()` call it back.
final class ProgressReporter: Sendable {
    private struct State {
        /// The report that is awaited or on its way.
        var delivery: Promise<Void>?
        /// Starts `delivery`. Nil while a report is on its way.
        var ready: Resolver<TransferProgress>?
        var latest: TransferProgress?
        var ending: (@Sendable () -> Void)?
        var isStopped: Bool = false
    }

    private let handler: TransferProgress.Handler
    private let state: Locked<State> = Locked(State())

    init(handler: @escaping TransferProgress.Handler) {
        self.handler = handler
        prepareDelivery()
    }

    func report(_ progress: TransferProgress) {
        advance { $0.latest = progress }
    }

    /// Calls `ending` once the handler has seen the latest report, unless `stop()` comes first.
    func afterLastReport(_ ending: @escaping @Sendable () -> Void) {
        advance { $0.ending = ending }
    }

    /// No report starts after this.
    func stop() {
        advance { $0.isStopped = true }
    }

    private func prepareDelivery() {
        let (report, ready) = Promise<TransferProgress>.pending()
        let delivery = report.done(handler).done(on: nil) { self.prepareDelivery() }
        advance { state in
            state.delivery = delivery
            state.ready = ready
        }
    }

    /// Applies `change`, then does whatever has become due, outside the lock.
    private func advance(_ change: (inout State) -> Void) {
        // The old state is handed out too, so that nothing is released under the lock.
        let (action, _) = state.withLock { state in
            let old = state
            change(&state)
            return (Self.takeAction(from: &state), old)
        }
        action?()
    }

    private static func takeAction(from state: inout State) -> (() -> Void)? {
        let due = state
        if !due.isStopped {
            guard let ready = due.ready else { return nil }
            if let latest = due.latest {
                state.ready = nil
                state.latest = nil
                return { ready.fulfill(latest) }
            }
            guard due.ending != nil else { return nil }
        }
        state = State(isStopped: true)
        return {
            due.delivery?.cancel()
            if !due.isStopped { due.ending?() }
        }
    }
}
