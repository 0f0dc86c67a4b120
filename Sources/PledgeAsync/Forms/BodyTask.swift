import Pledge

private typealias Body<Output> = nonisolated(nonsending) () async throws -> Output

/// Runs a form's body in a task of its own, which can be cancelled without the caller, or spared the caller's cancellation.
///
/// The task is unstructured, since only such a task has a handle that may be kept, and used from any thread at any time.
final class BodyTask: Sendable {
    private let state: Locked<(task: Task<Void, Never>?, isCancelled: Bool)> = Locked((nil, false))

    /// Cancels the body, or skips it if it has not started.
    @Sendable func cancel() {
        let task = state.withLock { state in
            state.isCancelled = true
            return state.task
        }
        task?.cancel()
    }

    /// Runs `body` on the caller's actor, with its task-locals and priority, and waits for it. Call this once.
    ///
    /// Throws `CancellationError` if the body is skipped.
    func run<Output>(
        on isolation: isolated (any Actor)?, cancelledWithCaller: Bool = true,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        // Sound: only the loan keeps the body, and `end()` takes it back once the task has finished with it.
        try await withoutActuallyEscaping(body) { body in
            let loan = Loan(body)
            let task = start(loan, on: isolation)
            let isCancelled = state.withLock { state in
                state.task = task
                return state.isCancelled
            }
            if isCancelled { task.cancel() }
            await withTaskCancellationHandler(
                operation: {
                    loan.gate.put(())
                    await task.value
                }, onCancel: { if cancelledWithCaller { task.cancel() } }, isolation: isolation)
            return try loan.end()
        }
    }

    private func start<Output>(_ loan: Loan<Output>, on isolation: isolated (any Actor)?) -> Task<Void, Never> {
        // Only virtual time has an executor, and it needs these systems.
        if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *), let clock = taskTimekeeper {
            return Task(executorPreference: clock.executorForAwaitedTask()) { await loan.run(on: isolation) }
        }
        return Task { await loan.run(on: isolation) }
    }
}

/// Takes a body to its task, and the result back. Neither need be `Sendable`.
///
/// Sound: the task runs on the caller's actor, and the caller does not touch the variables until that task has ended.
private final class Loan<Output>: @unchecked Sendable {
    /// Holds the body back until every way to cancel it is in place. So once a `cancel()` has returned, the body sees it.
    let gate: Handoff<Void> = Handoff()

    private var body: Body<Output>?
    private var result: Result<Output, any Error>?

    /// A shared load that waits for the caller, and so for this task too.
    private let load: SharedLoad? = .awaitingCurrentTask

    init(_ body: @escaping Body<Output>) {
        self.body = body
    }

    func run(on isolation: isolated (any Actor)?) async {
        await gate.take(isolation: isolation)
        guard let body, !Task.isCancelled else { return }
        load?.setAwaitsCurrentTask(true)
        defer { load?.setAwaitsCurrentTask(false) }
        do { result = .success(try await body()) } catch { result = .failure(error) }
    }

    /// Neither the body nor its result may be held once its form returns, though their task may live a moment longer.
    func end() throws -> Output {
        body = nil
        guard let result = result.take() else { throw CancellationError() }
        return try result.get()
    }
}
