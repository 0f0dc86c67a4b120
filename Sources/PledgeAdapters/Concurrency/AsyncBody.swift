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
        self.init(runTask(file: file, line: line) { try await callUnlessCancelled(body, on: body.isolation) })
    }

    /// Gives a promise of the task's result.
    ///
    /// Cancelling the promise cancels the task, and the promise rejects when the task has ended.
    public convenience init<Failure>(_ task: Task<T, Failure>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(runTask(file: file, line: line, alsoCancelling: task.cancel) { try await task.result.get() })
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

/// Runs `operation` in a new task. Cancelling the promise cancels the task, and waits for it to end.
func runTask<T>(
    file: StaticString, line: UInt, alsoCancelling other: (@Sendable () -> Void)? = nil,
    _ operation: @escaping @Sendable () async throws -> T
) -> Promise<T> {
    let (result, resolver) = Promise<T>.pending(file: file, line: line)
    let (ended, signalEnd) = Guarantee<Void>.pending(file: file, line: line)
    let task = Task(executorPreference: conf.taskExecutor) {
        do { resolver.fulfill(try await operation()) } catch { resolver.reject(error) }
        signalEnd(())
    }
    resolver.onCancel {
        task.cancel()
        other?()
    }
    return result.ensureThen(on: nil) { ended }
}

/// Checks for cancellation on the body's own actor, with no suspension between the check and the call.
func callUnlessCancelled<each Argument: Sendable, T: Sendable>(
    _ body: @Sendable @isolated(any) (repeat each Argument) async throws -> T, with argument: repeat each Argument,
    on isolation: isolated (any Actor)?
) async throws -> T {
    try Task.checkCancellation()
    return try await body(repeat each argument)
}
