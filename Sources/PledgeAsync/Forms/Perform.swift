import Pledge

extension PromiseQueue {
    /// Waits for a place, runs `body` in the calling task, and returns its result.
    ///
    /// ```swift
    /// let photo = try await requests.perform { try await api.photo(id) }
    /// ```
    ///
    /// The caller waits in the same line as the jobs of `run`, and leaves it if its task is cancelled. Once `body` has
    /// started, a cancellation is its to handle, and a value that it still returns is returned.
    ///
    /// `key` is for the limits that are `perKey`, and `cost` for those on cost. It waits at `.medium`, or inside a shared
    /// load at that load's priority. `id` is for `setPriority(_:for:)`, and need not be unique.
    ///
    /// - Throws: What `body` throws; `CancellationError` if it never started; `FullError` if the line is full; `OpenError`
    ///   if a breaker is open; or `PromiseError.badInput` for a bad limit, key or cost.
    @inlinable
    public nonisolated(nonsending) func perform<Output>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1,
        id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try await core.perform(key: key, cost: cost, priority: nil, id: id, file: file, line: line, body)
    }

    /// Like `perform(key:cost:id:)`, but waits at `priority`, which orders the line and nothing else.
    @inlinable
    public nonisolated(nonsending) func perform<Output>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1,
        priority: TaskPriority, id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try await core.perform(key: key, cost: cost, priority: priority.rawValue, id: id, file: file, line: line, body)
    }
}

extension QueueCore {
    // The public forms are two, as even a default `TaskPriority` would add a sixth to the time of a free place.
    @inlinable @inline(__always)
    nonisolated(nonsending) func perform<Output>(
        key: (any Hashable & Sendable)?, cost: Int,
        priority: LinePriority?, id: (any Hashable & Sendable)?, file: StaticString, line: UInt,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try Task.checkCancellation()
        if key == nil, cost >= 0, let environment = beginNow(file: file, line: line) {
            return try await holdingVirtualTime {
                defer { leave(environment) }
                return try await environment.run(isolation: #isolation, body)
            }
        }
        let ticket = try lineUpTask(key: key, cost: cost, priority: priority, id: id, file: file, line: line)
        return try await holdingVirtualTime {
            defer { ticket.leave() }
            try await ticket.waitForTurn()
            ticket.didStart()
            return try await ticket.settling { try await ticket.beginJob().run(isolation: #isolation, body) }
        }
    }
}

extension LatestFlight {
    /// Cancels the run before, and runs `body` once the debounce has passed and all earlier work has ended.
    ///
    /// ```swift
    /// hits = try await searches.perform { try await api.search(text) }
    /// ```
    ///
    /// `body` runs on the caller's actor, in a task that the next run cancels. That has the caller's task-locals and
    /// priority, but not its task executor preference. A caller that is cancelled already leaves the live run alone.
    ///
    /// - Throws: What `body` throws, or `CancellationError` if a later run has replaced this one, whatever `body` gave.
    @inlinable
    public nonisolated(nonsending) func perform<Output>(
        file: StaticString = #fileID, line: UInt = #line, _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        // The result is kept here, so that the rest need not know its type.
        var output: Output?
        try await perform({ output = try await body() }, at: Origin(file: file, line: line))
        return output!
    }

    @usableFromInline
    nonisolated(nonsending) func perform(_ body: nonisolated(nonsending) () async throws -> Void, at origin: Origin)
        async throws
    {
        try Task.checkCancellation()
        let task = BodyTask()
        let ticket = enterTask(at: origin, cancel: task.cancel)
        try await holdingVirtualTime {
            // Releasing the flight would cancel this run.
            defer { withExtendedLifetime(self, ticket.leave) }
            try await ticket.settling {
                do {
                    try await ticket.waitForTurn()
                    try await task.run(on: #isolation) { try await ticket.beginJob().run(isolation: #isolation, body) }
                    if !task.isCancelled { return }
                } catch {
                    if !task.isCancelled { throw error }
                }
                throw CancellationError()
            }
        }
    }
}
