import Pledge

extension Thenable {
    /// Gives a promise of the value transformed by an async closure, which runs in a new task on the actor where it
    /// was written.
    ///
    /// A rejection or a cancellation skips `transform` and passes on. Cancelling the result while `transform` runs
    /// cancels its task, and drops what it returns.
    public func asyncMap<U>(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) async throws -> U
    ) -> Promise<U> {
        then(on: nil) { value in
            runTask(file: file, line: line) {
                try await callUnlessCancelled(transform, with: value, on: transform.isolation)
            }
        }
    }
}

extension Guarantee {
    /// Gives a guarantee of the value transformed by an async closure, which runs in a new task on the actor where it
    /// was written.
    public func asyncMap<U>(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) async -> U
    ) -> Guarantee<U> {
        then(on: nil) { value in Guarantee<U>(file: file, line: line) { await transform(value) } }
    }
}
