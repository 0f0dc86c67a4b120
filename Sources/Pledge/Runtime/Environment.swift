internal import CPledge

/// What applies to the chains that are built inside a closure, and inside those chains' handlers and tasks.
@usableFromInline
package final class Environment: Context, @unchecked Sendable {  // Sound: adds only constants.
    /// The replacement for `conf.Q`, if any. A replacement may itself be `nil`.
    package let dispatcher: (any Dispatcher)??
    let opening: Opening?

    /// Whether a cancellation of that opening reaches this code. It stops at a `withTimeout`, and at a promise's task.
    let isCancelledWithOpening: Bool
    let load: SharedLoad?
    let deadline: Deadline?

    /// A task-local copies a struct in two thirds of the time that it takes for an optional.
    @usableFromInline @frozen
    struct Slot: Sendable {
        @usableFromInline let environment: Environment?

        @inlinable
        init(environment: Environment?) {
            self.environment = environment
        }
    }

    @usableFromInline static let storage: TaskLocal<Slot> = TaskLocal(wrappedValue: Slot(environment: nil))

    @inline(__always) package static var active: Environment? { isInUse ? storage.get().environment : nil }

    /// Makes an environment that takes whatever is not given from `outer`.
    ///
    /// A load serves other callers too. So it has neither the deadline of its first, nor that one's opening.
    @inline(__always)
    package init(
        dispatcher: (any Dispatcher)?? = .none, timekeeper: (any Timekeeper)? = nil, opening: Opening? = nil,
        job: Job? = nil, load: SharedLoad? = nil, deadline: Deadline?? = .none, inside outer: Environment? = .active
    ) {
        let isDeadlineInherited = if case .none = deadline { true } else { false }
        self.dispatcher = if let dispatcher { .some(MainQueue.canonical(dispatcher)) } else { outer?.dispatcher }
        self.opening = load == nil ? opening ?? outer?.opening : nil
        self.deadline = if load != nil { nil } else if let deadline { deadline } else { outer?.deadline }
        isCancelledWithOpening = opening != nil || (isDeadlineInherited && outer?.isCancelledWithOpening == true)
        self.load = load ?? outer?.load
        super.init(job: job ?? outer?.job, timekeeper: timekeeper ?? outer?.timekeeper)
        Context.beginUse()
        if timekeeper != nil { pledge_store_releasing(pledge_virtual_time_flag(), 1) }
    }

    /// The environment for work that no cancellation of the current task reaches, or `nil` if that is the active one.
    package static var apartFromCaller: Environment? {
        guard let outer = active, outer.deadline != nil || outer.isCancelledWithOpening else { return nil }
        return Environment(deadline: .some(nil), inside: outer)
    }

    override var environment: Environment? { self }

    /// Runs `body` in no environment.
    @inline(never)
    static func leave<Output>(_ body: () throws -> Output) rethrows -> Output {
        try storage.withValue(Slot(environment: nil), operation: body)
    }

    @usableFromInline
    package override func run<Output>(_ body: () throws -> Output) rethrows -> Output {
        try Environment.storage.withValue(Slot(environment: self), operation: body)
    }

    @inlinable
    package func run<Output>(
        isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
    ) async rethrows -> Output {
        try await Environment.storage.withValue(
            Slot(environment: self),
            operation: {
                // A closure runs on its function's actor only if it captures that. Otherwise `body` would hop to the pool.
                _ = isolation
                return try await body()
            }, isolation: isolation)
    }
}

/// Replaces `conf.Q` for the chains built inside `body` and inside their handlers, and for no others.
///
/// ```swift
/// withDefaultDispatcher(.global()) {
///     load().map { parse($0) }  // parse runs on the global queue
/// }
/// ```
///
/// Handlers written in an actor still run on that actor.
public func withDefaultDispatcher<Output>(
    _ dispatcher: (any Dispatcher)?, _ body: () throws -> Output
) rethrows -> Output {
    try Environment(dispatcher: .some(dispatcher)).run(body)
}

/// Replaces `conf.Q` for the chains built inside the async `body` and inside their handlers, and for no others.
public func withDefaultDispatcher<Output>(
    _ dispatcher: (any Dispatcher)?, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Output
) async rethrows -> Output {
    try await Environment(dispatcher: .some(dispatcher)).run(isolation: isolation) { try await body() }
}
