/// Starts a task that is like a `Task { }` written on `actor`, and that a virtual clock can see.
///
/// If the caller is about to wait for it, pass `isAwaited`: the clock then counts its waits as the caller's.
package func startTask(
    on actor: (any Actor)?, isAwaited: Bool = false, _ body: @escaping @Sendable (isolated (any Actor)?) async -> Void
) -> Task<Void, Never> {
    // Only virtual time has an executor, and it needs these systems.
    if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *),
        let executor = virtualTimekeeper?.taskExecutor(isAwaited: isAwaited)
    {
        return Task(executorPreference: executor) { await body(actor) }
    }
    // Starting there spares the task a hop from the pool.
    if let actor, actor === MainActor.shared { return Task { @MainActor in await body(actor) } }
    return Task { await body(actor) }
}
