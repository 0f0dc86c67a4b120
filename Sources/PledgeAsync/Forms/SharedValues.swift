import Dispatch
import Pledge

extension SingleFlight {
    /// Joins the work that is under way for `key`, or starts `body` as that work, and returns its value.
    ///
    /// ```swift
    /// let token = try await refreshes.value(for: "token") { try await api.refresh() }
    /// ```
    ///
    /// The work may outlive this caller, so `body` has a task of its own, with this caller's task-locals. That task rises
    /// to the priority of its most urgent caller, and waits in queues at the highest `priority` of its callers.
    ///
    /// A cancelled caller leaves at once. The last to leave cancels the work, unless this instance finishes its work.
    @inlinable
    public nonisolated(nonsending) func value(
        for key: Key, priority: TaskPriority? = nil, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        try await flights.value(for: key, priority: priority?.rawValue, file: file, line: line, body)
    }
}

extension PromiseCache {
    /// Returns the value that is kept for `key`, with no hop, or else shares `body` as a `SingleFlight` does and keeps
    /// its value.
    ///
    /// ```swift
    /// let image = try await images.value(for: url) { try await api.download(url) }
    /// ```
    @inlinable
    public nonisolated(nonsending) func value(
        for key: Key, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        if let value = peek(key) { return value }
        return try await flights.value(for: key, priority: nil, file: file, line: line, body)
    }

    /// Like `value(for:)`. The load waits in queues at the highest `priority` of its callers. One who names none counts
    /// as `.medium`, or inside another load as that load.
    @inlinable
    public nonisolated(nonsending) func value(
        for key: Key, priority: TaskPriority, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        if let value = peek(key) { return value }
        return try await flights.value(for: key, priority: priority.rawValue, file: file, line: line, body)
    }
}

extension Flights {
    @inlinable
    nonisolated(nonsending) func value(
        for key: Key, priority: LinePriority?, file: StaticString, line: UInt,
        _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let caller = Recipient(at: Origin(file: file, line: line), priority: priority)
        let reception = try join(caller, for: key) { flight in
            flight.startTask(on: body.isolation) {
                let result: Result<Value, any Error>
                do { result = .success(try await flight.awaiting(body)) } catch { result = .failure(error) }
                self.finish(flight, of: key, with: result)
            }
        }
        switch reception {
        case .value(let value): return value
        case .waits(let flight): return try await caller.value(of: flight)
        }
    }
}

extension Flight {
    @usableFromInline
    func startTask(on actor: (any Actor)?, _ body: nonisolated(nonsending) @escaping @Sendable () async -> Void) {
        let task = Pledge.startTask(on: actor) { [untilStart = holdVirtualTime()] _ in
            await holdingVirtualTime {
                untilStart?()
                await body()
            }
        }
        context.run(in: task)
    }

    /// Runs the load's closure, unless it has been given up. On that closure's actor, nothing suspends in between.
    @inlinable
    nonisolated(nonsending) func awaiting<Value: Sendable>(_ body: @Sendable @isolated(any) () async throws -> Value)
        async throws -> Value
    {
        if context.isCancelled { throw CancellationError() }
        context.setAwaitsCurrentTask(true)
        defer { context.setAwaitsCurrentTask(false) }
        return try await body()
    }
}

extension PromiseBatcher {
    /// Makes a batcher whose async `load` gives the values by key.
    ///
    /// `load` runs in a task of its own, with the task-locals of the batch's first caller, and the priority of its most urgent.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        maxSize: Int, window: Duration, concurrently limit: Int = .max, file: StaticString = #fileID,
        line: UInt = #line,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) async throws -> [Key: Value]
    ) {
        let loader = Self.loader(file: file, line: line, load)
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit, loader: loader)
    }

    /// Makes a batcher whose async `load` gives the values by key, on every system.
    @_disfavoredOverload
    public convenience init(
        maxSize: Int, window: DispatchTimeInterval, concurrently limit: Int = .max, file: StaticString = #fileID,
        line: UInt = #line,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) async throws -> [Key: Value]
    ) {
        let loader = Self.loader(file: file, line: line, load)
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit, loader: loader)
    }

    /// Returns the value for `key`, from the next batch. Errors and cancellation are as for `run`.
    @inlinable
    public nonisolated(nonsending) func value(for key: Key, file: StaticString = #fileID, line: UInt = #line)
        async throws
        -> Value
    {
        try Task.checkCancellation()
        let caller = Recipient(at: Origin(file: file, line: line), priority: nil)
        return try await caller.value(of: join(caller, for: key))
    }

    private static func loader(
        file: StaticString, line: UInt, _ load: @escaping @Sendable @isolated(any) ([Key]) async throws -> [Key: Value]
    ) -> Loader {
        { keys in
            let dispatcher = TaskDispatcher(forBodyOn: load.isolation)
            SharedLoad.current?.run(in: dispatcher.task)
            return keys.asyncMap(on: dispatcher, file: file, line: line) { keys, _ in try await load(keys) }
        }
    }
}
