/// A virtual clock, as async code sees it. It stands still for closures, and reports the awaits that nothing can end.
package protocol TaskTimekeeper: Timekeeper {
    /// Runs `body` and keeps the clock still, except while it awaits something that the clock can see.
    func holdingStill<Output>(
        on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
    ) async rethrows -> Output

    /// Told that the current task awaits a promise, until the result is called. `cancel` ends that wait, if anything can.
    func beginAwait(_ trace: @escaping @Sendable () -> PromiseTrace, cancel: (@Sendable () -> Void)?)
        -> @Sendable () -> Void
}

/// The virtual clock of the current environment, if there is one.
package var taskTimekeeper: (any TaskTimekeeper)? { virtualTimekeeper.flatMap { $0 as? any TaskTimekeeper } }
