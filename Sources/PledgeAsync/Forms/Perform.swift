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
    /// `priority` orders the line and nothing else. `id` is for `setPriority(_:for:)`, and need not be unique.
    ///
    /// - Throws: What `body` throws; `CancellationError` if it never started; `FullError` if the line is full; or
    ///   `PromiseError.badInput` if the queue was made with a bad limit.
    public func perform<Output>(
        priority: TaskPriority = .medium, id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID,
        line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try await jobs.perform(priority: priority, id: id, file: file, line: line, on: isolation, body)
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
    public func perform<Output>(
        file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try Task.checkCancellation()
        let task = BodyTask()
        let (run, end) = Promise<Void>.pending(file: file, line: line)
        end.listens(for: "the body of perform")
        end.onCancel(task.cancel)
        supersede(with: run)
        // Releasing the flight would cancel this run.
        defer { withExtendedLifetime(self) { end.fulfill(()) } }
        do {
            let output = try await holdingVirtualTime(on: isolation) {
                try await task.run(on: isolation) { [debounce, runs] in
                    if debounce > .zero { try await sleep(for: debounce, file: file, line: line, isolation: isolation) }
                    return try await runs.perform(
                        priority: .medium, id: nil, file: file, line: line, on: isolation, body)
                }
            }
            if !run.isCancelled { return output }
        } catch {
            if !run.isCancelled { throw error }
        }
        throw CancellationError()
    }
}

extension JobLine {
    fileprivate func perform<Output>(
        priority: TaskPriority, id: (any Hashable & Sendable)?, file: StaticString, line: UInt,
        on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        try Task.checkCancellation()
        let (ticket, turn) = try enter(priority: priority, id: id, file: file, line: line)
        return try await holdingVirtualTime(on: isolation) {
            try await turn?.consume(isolation: isolation, onFailure: ticket.leave)
            defer { ticket.leave() }
            // Even with no wait: a run that was replaced on its way in must not start after the one that replaced it.
            try Task.checkCancellation()
            ticket.didStart()
            return try await ticket.beginJob().run(isolation: isolation, body)
        }
    }
}

/// Sleeps by the clock that timers use.
func sleep(for interval: Interval, file: StaticString, line: UInt, isolation: isolated (any Actor)? = #isolation)
    async throws
{
    try await Promise(file: file, line: line).delay(by: interval, file: file, line: line).consume()
}
