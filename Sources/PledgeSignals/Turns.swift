import Pledge

/// Passes each event through a promise chain of its own, which is how a subscriber comes to run where a handler would.
///
/// The chain for an event is built before that event arrives, by the last handler of the one before. So every chain has
/// the default dispatcher and the clock of the subscription, whoever sends, and none can start without `stop()` being
/// able to cancel it.
final class Turns<Value: Sendable>: Sendable {
    typealias Build = @Sendable (Promise<Value>) -> Promise<Void>

    private struct State {
        let build: Build
        var next: (input: Resolver<Value>, chain: Promise<Void>)?
    }

    /// `nil` once stopped.
    private let state: Lock<State?>
    private let file: StaticString
    private let line: UInt

    /// An error that a chain ends with is reported with `file` and `line`.
    init(file: StaticString, line: UInt, build: @escaping Build) {
        self.file = file
        self.line = line
        state = Lock(State(build: build))
        prepare()
    }

    /// Starts the chain that is waiting, and returns it. Call this again only when that chain has settled.
    func take(_ event: Result<Value, any Error>) -> Promise<Void>? {
        let turn = state.withLock { $0?.next }
        turn?.input.resolve(event)
        return turn?.chain
    }

    /// Cancels the chain that is waiting or running, and builds no more.
    func stop() {
        let last = state.withLock { $0.take() }
        // The resolver outlives the cancellation, or it would be reported as abandoned.
        withExtendedLifetime(last) { last?.next?.chain.cancel() }
    }

    private func prepare() {
        guard let former = state.withLock({ $0 }) else { return }
        let (event, input) = Promise<Value>.pending(file: file, line: line)
        let chain = former.build(event).ensure(on: nil, prepare)
        withExtendedLifetime((input, former)) {
            let isStopped = state.withLock { state in
                state?.next = (input, chain)
                return state == nil
            }
            if isStopped { chain.cancel() }
        }
    }
}

extension Signal {
    /// Gives `turns` every event from now on, and stops it after the last.
    func receive(in turns: Turns<Value>) -> Promise<Void> {
        receive(turns.take).ensure(on: nil, turns.stop)
    }
}
