import Pledge

extension Promise {
    /// Runs an async closure in a new task, on the actor where it was written, and gives a promise of its result.
    ///
    /// ```swift
    /// Promise { try await client.loadFeed() }.done { show($0) }
    /// ```
    ///
    /// The task is like a `Task { }` written here: it has this code's task-locals and priority, and starts in order.
    /// Cancelling the promise cancels the task. The promise then rejects when `body` has ended, whatever it returns;
    /// a body that has not started is skipped.
    public convenience init(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext operation body: @escaping @Sendable @isolated(any) () async throws -> T
    ) {
        let task = TaskDispatcher(forBodyOn: body.isolation)
        self.init(file: file, line: line) { seal in seal.run(on: task) { _ in try await body() } }
        task.begin()
    }

    /// Gives a promise of the task's result.
    ///
    /// Cancelling the promise cancels the task, and the promise rejects when the task has ended.
    public convenience init<Failure>(_ task: Task<T, Failure>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(file: file, line: line) { seal in
            seal.onCancelRequest(task.cancel)
            seal.resolve(after: task)
        }
    }
}

extension Guarantee {
    /// Runs an async closure in a new task, on the actor where it was written, and gives a guarantee of its value.
    ///
    /// The task is cancelled only if the guarantee's last consumer is, and nothing keeps the guarantee.
    public convenience init(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext operation body: @escaping @Sendable @isolated(any) () async -> T
    ) {
        self.init(wrapping: Promise(file: file, line: line, operation: body))
    }

    /// Gives a guarantee of the value of a task that cannot fail. It never cancels the task.
    public convenience init(_ task: Task<T, Never>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(wrapping: Promise(file: file, line: line) { seal in seal.resolve(after: task) })
    }
}

extension Resolver {
    /// Has `task` run `body` right after its turn, and settle with the result. A cancellation cancels the task, and waits.
    func run(on task: TaskDispatcher, _ body: @escaping @Sendable (isolated (any Actor)?) async throws -> T) {
        waits(for: "a task")
        onCancelRequest(task.cancel)
        task.follow { [untilStart = holdVirtualTime()] isolation in
            await holdingVirtualTime {
                untilStart?()
                // This is the body's own actor, and nothing suspends between the check and the call. The promise is marked
                // before the task is cancelled, so it is the one to ask.
                if self.isCancelled { return self.reject(CancellationError()) }
                await self.resolve { try await body(isolation) }
            }
        }
    }

    private nonisolated(nonsending) func resolve(with body: nonisolated(nonsending) () async throws -> T) async {
        do { fulfill(try await body()) } catch { anyBox.resolve(thrownByTask: error) }
    }

    fileprivate func resolve<Failure>(after task: Task<T, Failure>) {
        waits(for: "a task")
        let waiter = TaskDispatcher(forBodyOn: nil)
        waiter.follow { _ in await self.resolve { try await task.result.get() } }
        waiter.begin()
    }
}
