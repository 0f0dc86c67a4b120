import Pledge

/// One subscriber's events, which it is given in order and one at a time.
///
/// Whoever posts to an idle mailbox must drain it. Events that arrive meanwhile, from another thread or from the
/// subscriber itself, wait for that loop.
final class Mailbox<Value: Sendable>: Sendable {
    /// A value, an error, or `nil` for the end.
    typealias Event = Result<Value, any Error>?

    /// Takes a value or an error. The next event waits for the promise that this returns, if any.
    typealias Receiver = @Sendable (Result<Value, any Error>) -> Promise<Void>?

    private struct State {
        /// `nil` once closed.
        var receiver: Receiver?
        var isDraining: Bool = false

        /// A queue in two stacks: `incoming` has the newest event last, and `outgoing` the oldest. A `Line` would
        /// allocate for each event.
        var incoming: [Event] = []
        var outgoing: [Event] = []
    }

    private let state: Locked<State>
    private let end: Resolver<Void>

    /// `end` is fulfilled when the subscriber has had every event.
    init(end: Resolver<Void>, receiver: @escaping Receiver) {
        self.end = end
        state = Locked(State(receiver: receiver))
    }

    var isOpen: Bool { state.withLock { $0.receiver != nil } }

    /// Adds `event`, and returns whether the caller must call `drain()`. Runs no foreign code.
    func post(_ event: Event) -> Bool {
        state.withLock { state in
            guard state.receiver != nil else { return false }
            state.incoming.append(event)
            defer { state.isDraining = true }
            return !state.isDraining
        }
    }

    func drain() {
        while let (event, receiver) = takeNext() {
            guard let event else {
                close()
                return end.fulfill_()
            }
            if let turn = receiver(event), turn.isPending {
                _ = turn.ensure(on: nil, drain)
                return
            }
        }
    }

    /// Releases the receiver and the events that it has not had.
    func close() {
        _ = state.replace(with: State())
    }

    private func takeNext() -> (Event, Receiver)? {
        state.withLock { state in
            if state.outgoing.isEmpty {
                swap(&state.incoming, &state.outgoing)
                state.outgoing.reverse()
            }
            if let receiver = state.receiver, let event = state.outgoing.popLast() { return (event, receiver) }
            state.isDraining = false
            return nil
        }
    }
}

/// Runs `work` at once or, if such calls are deeply nested, when the innermost has returned. A promise's inline handlers
/// already follow that rule, and it keeps the stack flat along a chain of signals of any length.
func withFlatStack(_ work: @escaping @Sendable () -> Void) {
    Promise().pipe { _ in work() }
}
