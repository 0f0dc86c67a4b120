import Pledge

extension Promise {
    /// Runs an async closure in a new task, on the actor where it was written, and gives a promise of its result.
    ///
    /// ```swift
    /// Promise { try await client.loadFeed() }.done { show($0) }
    /// ```
    ///
    /// Cancelling the promise cancels the task. The promise then rejects when `body` has ended, whatever it returns;
    /// a body that has not started is skipped.
    public convenience init(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext operation body: @escaping @Sendable @isolated(any) () async throws -> T
    ) {
        self.init(runTask(file: file, line: line) { try await call(body, unlessCancelled: $0, on: body.isolation) })
    }

    /// Gives a promise of the task's result.
    ///
    /// Cancelling the promise cancels the task, and the promise rejects when the task has ended.
    public convenience init<Failure>(_ task: Task<T, Failure>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(runTask(file: file, line: line, alsoCancelling: task.cancel) { _ in try await task.result.get() })
    }
}

extension Guarantee {
    /// Runs an async closure in a new task, on the actor where it was written, and gives a guarantee of its value.
    public convenience init(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext operation body: @escaping @Sendable @isolated(any) () async -> T
    ) {
        self.init(file: file, line: line) { resolve in
            Task(executorPreference: conf.taskExecutor) { resolve(await body()) }
        }
    }

    /// Gives a guarantee of the value of a task that cannot fail.
    public convenience init(_ task: Task<T, Never>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(file: file, line: line) { await task.value }
    }
}

/// Runs `operation` in a new task, and shows it the promise that it will settle. Cancelling the result marks that
/// promise, cancels the task, and waits for it to end.
func runTask<T>(
    file: StaticString, line: UInt, alsoCancelling other: (@Sendable () -> Void)? = nil,
    _ operation: @escaping @Sendable (Promise<T>) async throws -> T
) -> Promise<T> {
    let (result, resolver) = Promise<T>.pending(file: file, line: line)
    let (ended, signalEnd) = Guarantee<Void>.pending(file: file, line: line)
    let task = Task(executorPreference: conf.taskExecutor) {
        do { resolver.fulfill(try await operation(result)) } catch { resolver.reject(error) }
        signalEnd(())
    }
    resolver.onCancel {
        task.cancel()
        other?()
    }
    return result.ensureThen(on: nil) { ended }
}

/// Checks for cancellation on the body's own actor, with no suspension between the check and the call. The
/// promise is marked before the task is cancelled, so it is the one to ask.
func call<each Argument: Sendable, T: Sendable>(
    _ body: @Sendable @isolated(any) (repeat each Argument) async throws -> T, with argument: repeat each Argument,
    unlessCancelled promise: Promise<T>, on isolation: isolated (any Actor)?
) async throws -> T {
    if promise.isCancelled { throw CancellationError() }
    return try await body(repeat each argument)
}
