import Dispatch
import Pledge

extension SingleFlight {
    /// Joins the work that is under way for `key`, or starts `body` as that work, and returns its value.
    ///
    /// ```swift
    /// let token = try await refreshes.value(for: "token") { try await api.refresh() }
    /// ```
    ///
    /// The work may outlive this caller, so `body` has a task of its own, with this caller's task-locals and priority. A
    /// cancelled caller leaves at once. The last to leave cancels the work and waits for it, and gets a value that it
    /// still returns, unless this instance finishes its work.
    public func value(
        for key: Key, file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        try await flights.value(for: key, file: file, line: line, body)
    }
}

extension PromiseCache {
    /// Returns the value that is kept for `key`, with no hop, or else shares `body` as a `SingleFlight` does and keeps
    /// its value.
    ///
    /// ```swift
    /// let image = try await images.value(for: url) { try await api.download(url) }
    /// ```
    public func value(
        for key: Key, file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        if let value = peek(key) { return value }
        return try await flights.value(for: key, file: file, line: line, body)
    }
}

extension Flights {
    fileprivate func value(
        for key: Key, file: StaticString, line: UInt, isolation: isolated (any Actor)? = #isolation,
        _ body: @escaping @Sendable @isolated(any) () async throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let isSure = SharedLoad.awaitingCurrentTask != nil
        let (result, flight) = run(key, isSure: isSure, file: file, line: line) { flight in
            Promise(on: body.isolation, file: file, line: line) {
                [load = flight.load, lateValue = flight.lateValue] _ in
                load.setAwaitsCurrentTask(true)
                defer { load.setAwaitsCurrentTask(false) }
                let value = try await body()
                _ = lateValue.replace(with: value)
                return value
            }
        }
        do {
            return try await result.consume()
        } catch {
            guard Task.isCancelled, let value = flight?.value else { throw error }
            return value
        }
    }
}

extension PromiseBatcher {
    /// Makes a batcher whose async `load` gives the values by key.
    ///
    /// `load` runs in a task of its own, with the task-locals and the priority of the batch's first caller.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        maxSize: Int, window: Duration, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) async throws -> [Key: Value]
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window)) { $0.asyncMap(file: file, line: line, load) }
    }

    /// Makes a batcher whose async `load` gives the values by key, on every system.
    @_disfavoredOverload
    public convenience init(
        maxSize: Int, window: DispatchTimeInterval, file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) async throws -> [Key: Value]
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window)) { $0.asyncMap(file: file, line: line, load) }
    }

    /// Returns the value for `key`, from the next batch. Errors and cancellation are as for `run`.
    public func value(
        for key: Key, file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation
    ) async throws -> Value {
        try Task.checkCancellation()
        return try await run(key, file: file, line: line).consume()
    }
}
