import Pledge

extension PromiseQueue {
    /// Takes a place in line now, and runs `body` as a `Task { }` would when its turn comes.
    ///
    /// ```swift
    /// writes.enqueue(key: document.id) { try await store.save(document) }
    /// ```
    ///
    /// So synchronous code can keep its work in order, which `Task { perform }` does not. The job inherits no priority in
    /// line and no deadline. Otherwise the arguments and errors are those of `run`.
    ///
    /// Cancelling the promise takes the job out of line, or cancels its task. If you discard it, an error is reported.
    @discardableResult
    @inlinable
    public func enqueue<Output: Sendable>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1, priority: TaskPriority = .medium,
        id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext @_implicitSelfCapture _ body: sending @escaping @isolated(any) () async throws -> Output
    ) -> Promise<Output> {
        let job = EnqueuedJob(body, file: file, line: line)
        return run(key: key, cost: cost, priority: priority, id: id, on: job.task, file: file, line: line, job.start)
    }

    /// Warns of a closure that gives a promise, which the job would not wait for.
    @available(*, deprecated, message: "the closure gives a promise, which nothing waits for: use 'run', or await it")
    @discardableResult
    public func enqueue<Output: Thenable>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1, priority: TaskPriority = .medium,
        id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext @_implicitSelfCapture _ body: sending @escaping @isolated(any) () async throws -> Output
    ) -> Promise<Output> {
        let job = EnqueuedJob(body, file: file, line: line)
        return run(key: key, cost: cost, priority: priority, id: id, on: job.task, file: file, line: line, job.start)
    }
}

extension LatestFlight {
    /// Replaces the run before now, and runs `body` as a `Task { }` would, after the debounce and all earlier work.
    ///
    /// ```swift
    /// saves.enqueue { try await store.save(document) }
    /// ```
    ///
    /// So the last call from synchronous code is the latest run, which `Task { perform }` does not ensure. The run inherits
    /// no deadline. If you discard the promise, an error is reported, unless a `flush()` gets it.
    @discardableResult
    public func enqueue<Output: Sendable>(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext @_implicitSelfCapture _ body: sending @escaping @isolated(any) () async throws -> Output
    ) -> Promise<Output> {
        let job = EnqueuedJob(body, file: file, line: line)
        return run(on: job.task, file: file, line: line, job.start)
    }

    /// Warns of a closure that gives a promise, which the run would not wait for.
    @available(*, deprecated, message: "the closure gives a promise, which nothing waits for: use 'run', or await it")
    @discardableResult
    public func enqueue<Output: Thenable>(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext @_implicitSelfCapture _ body: sending @escaping @isolated(any) () async throws -> Output
    ) -> Promise<Output> {
        let job = EnqueuedJob(body, file: file, line: line)
        return run(on: job.task, file: file, line: line, job.start)
    }
}

/// An async closure as the job of a promise form. Its task is made at once, to copy the caller's task-locals, and sleeps.
///
/// Sound: the closure has been sent here, and only that task calls it, once.
@usableFromInline
struct EnqueuedJob<Output: Sendable>: @unchecked Sendable {
    private let dispatcher: TaskDispatcher
    private let body: @isolated(any) () async throws -> Output
    private let file: StaticString
    private let line: UInt

    @usableFromInline var task: any Dispatcher { dispatcher }

    @usableFromInline
    init(_ body: @escaping @isolated(any) () async throws -> Output, file: StaticString, line: UInt) {
        self.body = body
        self.file = file
        self.line = line
        dispatcher = TaskDispatcher(forBodyOn: body.isolation)
    }

    /// Call it inside the job, as a handler on `task`. The closure follows it there without a suspension.
    @usableFromInline
    @Sendable func start() -> Promise<Output> {
        Promise(file: file, line: line) { [job = Job.current] seal in
            seal.run(on: dispatcher) { isolation in
                try await Environment(job: job).run(isolation: isolation) { try await body() }
            }
        }
    }
}
