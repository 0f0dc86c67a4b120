import Dispatch

// Every cast that bypasses the compiler's isolation checks is in this file.

/// A user's closure and the place where it must be called. Both signatures of an operator make one, and share a body.
@usableFromInline
struct Handler<Input, Output>: Sendable {
    @usableFromInline let executor: Executor

    /// The closure. Call it only on `executor`.
    @usableFromInline let call: @Sendable (Input) throws -> Output

    @inlinable
    init(executor: Executor, call: @escaping @Sendable (Input) throws -> Output) {
        self.executor = executor
        self.call = call
    }

    /// A handler that runs on `dispatcher`.
    @inlinable
    init(
        _ body: @escaping @Sendable (Input) throws -> Output, on dispatcher: (any Dispatcher)?,
        flags: DispatchWorkItemFlags? = nil
    ) {
        self.init(executor: Executor(on: dispatcher, flags: flags), call: body)
    }

    /// A handler that runs on the actor where `body` was written.
    @inlinable
    init(_ body: @escaping @Sendable @isolated(any) (Input) throws -> Output, stage: Executor.Stage) {
        // Sound: both function types have one representation, and `call` is made only on the executor of the
        // closure's own isolation.
        self.init(
            executor: Executor(isolation: body.isolation, stage: stage),
            call: unsafeBitCast(body, to: (@Sendable (Input) throws -> Output).self))
    }

    /// A handler in the same place that is built around this one's closure.
    func wrapped<NewInput, NewOutput>(
        _ body: @escaping @Sendable (NewInput, _ call: (Input) throws -> Output) throws -> NewOutput
    ) -> Handler<NewInput, NewOutput> {
        Handler<NewInput, NewOutput>(executor: executor) { [call] in try body($0, call) }
    }
}

extension Handler where Input == Void {
    /// A handler without an argument that runs on the actor where `body` was written.
    init(nullary body: @escaping @Sendable @isolated(any) () throws -> Output, stage: Executor.Stage) {
        // Sound for the same reasons as the cast above.
        let call = unsafeBitCast(body, to: (@Sendable () throws -> Output).self)
        self.init(executor: Executor(isolation: body.isolation, stage: stage)) { try call() }
    }

    /// A handler without an argument that runs on `dispatcher`.
    init(
        nullary body: @escaping @Sendable () throws -> Output, on dispatcher: (any Dispatcher)?,
        flags: DispatchWorkItemFlags?
    ) {
        self.init({ try body() }, on: dispatcher, flags: flags)
    }
}

/// Runs work on an actor, in the order it was dispatched.
final class ActorDispatcher: Dispatcher {
    private let actor: any Actor

    init(_ actor: any Actor) {
        self.actor = actor
    }

    func dispatch(_ work: @escaping @Sendable () -> Void) {
        // A task that captures an isolated parameter is enqueued on that actor at once. One that awaits its way there
        // loses its place in line, and so would tasks of differing priority.
        let enqueue: @Sendable (isolated any Actor) -> Void = { actor in
            Task(priority: .medium) {
                _ = actor
                work()
            }
        }
        // Sound: `enqueue` only makes a task, and touches none of the actor's state.
        unsafeBitCast(enqueue, to: (@Sendable (any Actor) -> Void).self)(actor)
    }
}
