import Pledge

// A form's body may capture and return what is not `Sendable`, yet some forms must run it in another task. That is sound
// because the other task runs on the caller's actor, and the caller does nothing until it has ended.

private typealias Body<Output> = nonisolated(nonsending) () async throws -> Output

/// Takes a body to the other task, and its result back.
private final class Loan<Output>: @unchecked Sendable {  // Sound: see above.
    private var body: Body<Output>?
    private var result: Result<Output, any Error>?

    /// The caller's async body, if a promise is sure to wait for the caller. Then it is as sure to wait for the other task.
    private let lender: AsyncBody? = AsyncBody.current.flatMap { $0.isSure ? $0 : nil }

    init(_ body: @escaping Body<Output>) {
        self.body = body
    }

    func run(on _: isolated (any Actor)?) async {
        guard let body else { return }
        let caller = withUnsafeCurrentTask { lender?.move(to: $0) }
        defer { lender?.move(to: caller) }
        do { result = .success(try await body()) } catch { result = .failure(error) }
    }

    /// Neither the body nor its result may be held once its form returns, though their task may live a moment longer.
    func end() throws -> Output {
        body = nil
        guard let result = result.take() else { throw CancellationError() }
        return try result.get()
    }
}

/// Runs one body in a child of the caller's task, which can be cancelled without cancelling the caller.
final class ChildTask: Sendable {
    private enum State {
        case unstarted

        /// Sound: the child does not end while its task is here, nor while `cancel()` is using that.
        case running(UnsafeCurrentTask?)

        case ended, cancelled
    }

    private let state: Locked<State> = Locked(.unstarted)
    private let didCancel: Handoff<Void> = Handoff()

    /// Whether `cancel()` came before the body had ended.
    var isCancelled: Bool { state.withLock { if case .cancelled = $0 { true } else { false } } }

    /// Cancels the body, or skips it if it has not started.
    @Sendable func cancel() {
        let former = state.withLock { state in
            if case .ended = state { return state }
            defer { state = .cancelled }
            return state
        }
        guard case .running(let task) = former else { return }
        task?.cancel()
        didCancel.put(())
    }

    func run<Output>(on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output)
        async throws -> Output
    {
        try await withoutActuallyEscaping(body) { body in
            let loan = Loan(body)
            let actor: (any Actor)? = isolation
            async let end: Void = serve(loan, on: actor)
            await end
            return try loan.end()
        }
    }

    private func serve<Output>(_ loan: Loan<Output>, on isolation: isolated (any Actor)?) async {
        guard withUnsafeCurrentTask(body: { advance(to: .running($0)) }) else { return }
        await loan.run(on: isolation)
        if !advance(to: .ended) { await didCancel.take() }
    }

    /// Returns false if the body has been cancelled.
    private func advance(to next: State) -> Bool {
        state.withLock { state in
            if case .cancelled = state { return false }
            state = next
            return true
        }
    }
}

/// Runs `body` as an async body that the caller's cancellation cannot reach. Only a task that is no child is out of reach.
func withoutCancellation<Output>(
    on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await withoutActuallyEscaping(body) { body in
        let loan = Loan {
            try await AsyncBody(isUncancellable: true).run(on: isolation, body)
        }
        await start(loan, on: isolation).value
        return try loan.end()
    }
}

private func start<Output>(_ loan: Loan<Output>, on actor: (any Actor)?) -> Task<Void, Never> {
    if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *), let executor = conf.taskExecutor {
        return Task(executorPreference: executor) { await loan.run(on: actor) }
    }
    return Task { await loan.run(on: actor) }
}
