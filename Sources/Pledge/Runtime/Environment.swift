/// Settings that hold for the chains built inside a scope, and inside those chains' handlers.
package final class Environment: Context, @unchecked Sendable {  // Sound: adds only constants.
    /// The replacement for `conf.Q`, if any. A replacement may itself be `nil`.
    package let dispatcher: (any Dispatcher)??
    package let timekeeper: (any Timekeeper)?
    package let opening: Opening?

    private static let storage: TaskLocal<Environment?> = TaskLocal(wrappedValue: nil)

    package static var active: Environment? { isInUse ? storage.get() : nil }

    /// Makes an environment that takes whatever is not given from the active one.
    package init(
        dispatcher: (any Dispatcher)?? = .none, timekeeper: (any Timekeeper)? = nil,
        opening: Opening? = Environment.active?.opening
    ) {
        if let dispatcher {
            self.dispatcher = .some(MainQueue.canonical(dispatcher))
        } else {
            self.dispatcher = Environment.active?.dispatcher
        }
        self.timekeeper = timekeeper ?? Environment.active?.timekeeper
        self.opening = opening
        Context.beginUse()
    }

    override var environment: Environment? { self }

    static func activate<Output>(_ environment: Environment?, _ body: () throws -> Output) rethrows -> Output {
        try environment === active ? body() : storage.withValue(environment, operation: body)
    }

    package func run<Output>(
        isolation: isolated (any Actor)?, _ body: () async throws -> Output
    ) async rethrows -> Output {
        try await Environment.storage.withValue(self, operation: body, isolation: isolation)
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
    try Environment.activate(Environment(dispatcher: .some(dispatcher)), body)
}

/// Replaces `conf.Q` for the chains built inside the async `body` and inside their handlers, and for no others.
public func withDefaultDispatcher<Output>(
    _ dispatcher: (any Dispatcher)?, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Output
) async rethrows -> Output {
    try await Environment(dispatcher: .some(dispatcher)).run(isolation: isolation, body)
}
