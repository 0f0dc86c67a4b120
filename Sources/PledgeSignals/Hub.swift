import Pledge

/// What a signal and its sink share: the subscribers' mailboxes.
final class Hub<Value: Sendable>: Sendable {
    private struct State {
        var mailboxes: [Mailbox<Value>] = []

        /// How many of them have closed since the list was last swept.
        var closedCount: Int = 0
        var hasEnded: Bool = false
    }

    private let state: Locked<State> = Locked(State())

    /// Posts `event` to every mailbox under one lock, so that all subscribers see the same order.
    func send(_ event: Mailbox<Value>.Event) {
        let (due, former) = state.withLock { state in
            let due = state.mailboxes.filter { $0.post(event) }
            guard event == nil else { return (due, State?.none) }
            defer { state = State(hasEnded: true) }
            return (due, state)
        }
        withExtendedLifetime(former) {
            for mailbox in due { withFlatStack(mailbox.drain) }
        }
    }

    func add(_ mailbox: Mailbox<Value>) {
        let hasEnded = state.withLock { state in
            if !state.hasEnded { state.mailboxes.append(mailbox) }
            return state.hasEnded
        }
        if hasEnded, mailbox.post(nil) { mailbox.drain() }
    }

    /// Closes `mailbox`. Closed ones are swept out when they are the majority, so this is O(1) amortized.
    func remove(_ mailbox: Mailbox<Value>) {
        mailbox.close()
        // The old list comes out of the lock to be released.
        _ = state.withLock { state -> State? in
            state.closedCount += 1
            guard state.closedCount * 2 > state.mailboxes.count else { return nil }
            defer { state = State(mailboxes: state.mailboxes.filter(\.isOpen), hasEnded: state.hasEnded) }
            return state
        }
    }
}
