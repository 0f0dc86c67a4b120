import Pledge

/// Runs a form's body in a task of its own, which can be cancelled without the caller, or spared the caller's cancellation.
///
/// The task is unstructured, since only such a task has a handle that may be kept, and used from any thread at any time.
///
/// The body need not be `Sendable`. Sound: its task runs on the caller's actor, and the caller touches neither it nor
/// `result` until that task has ended.
final class BodyTask: @unchecked Sendable {
    typealias Body = nonisolated(nonsending) () async throws -> Void

    private let state: Locked<(task: Task<Void, Never>?, isCancelled: Bool)> = Locked((nil, false))

    /// Holds the body back until every way to cancel it is in place. So once a `cancel()` has returned, the body sees it.
    private let gate: Suspension = Suspension(at: Origin(file: #fileID, line: #line))

    /// A shared load that waits for the caller, and so for this task too.
    private let load: SharedLoad? = .awaitingCurrentTask
    private var body: Body?
    private var result: Result<Void, any Error>?

    /// Whether `cancel()` has been called.
    var isCancelled: Bool { state.withLock { $0.isCancelled } }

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
    /// If the caller is cancelled, so is the body, provided that `passesOn` returns true. Throws `CancellationError` if the
    /// body is skipped.
    func run(on isolation: isolated (any Actor)?, passesOn: @Sendable () -> Bool = { true }, _ body: Body) async throws
    {
        // Sound: the body is taken back once the task has finished with it.
        await withoutActuallyEscaping(body) { body in
            self.body = body
            defer { self.body = nil }
            let task = startTask(on: isolation, isAwaited: true, runBody)
            let isCancelled = state.withLock { state in
                state.task = task
                return state.isCancelled
            }
            if isCancelled { task.cancel() }
            await withTaskCancellationHandler(
                operation: {
                    // A closure runs on its function's actor only if it captures that.
                    _ = isolation
                    gate.wake()
                    await task.value
                }, onCancel: { if passesOn() { task.cancel() } }, isolation: isolation)
        }
        guard let result = result.take() else { throw CancellationError() }
        try result.get()
    }

    @Sendable private func runBody(on isolation: isolated (any Actor)?) async {
        await gate.untilOver()
        guard let body, !Task.isCancelled else { return }
        load?.setAwaitsCurrentTask(true)
        defer { load?.setAwaitsCurrentTask(false) }
        do { result = .success(try await body()) } catch { result = .failure(error) }
    }
}
