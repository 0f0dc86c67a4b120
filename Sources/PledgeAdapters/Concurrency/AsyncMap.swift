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
        // Cancellation reaches the task only once this handler has returned. Running it on the transform's actor leaves
        // no moment at which a `cancel()` there is too late for the handler and too early for the task.
        then(on: transform.isolation.map(ActorHop.init)) { value in
            runTask(file: file, line: line) {
                try await call(transform, with: value, unlessCancelled: $0, on: transform.isolation)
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

private final class ActorHop: Dispatcher {
    private let actor: any Actor

    init(_ actor: any Actor) {
        self.actor = actor
    }

    func dispatch(_ work: @escaping @Sendable () -> Void) {
        Task { await run(work, on: actor) }
    }

    private func run(_ work: @Sendable () -> Void, on _: isolated any Actor) {
        work()
    }
}
