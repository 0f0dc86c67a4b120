// The ways to seal a box, and what a resolver may ask of it. Each is one transition and what follows from it.
extension AnyBox {
    /// Seals the box with the value that `storeValue` writes.
    @usableFromInline
    final func fulfill(byResolver: Bool = false, _ storeValue: () -> Void) -> Delivery {
        seal(as: .fulfilled, byResolver: byResolver) { _ in storeValue() }
    }

    /// Seals the box with `rejection`, which is not reported if it comes too late or every consumer has left.
    @usableFromInline
    final func reject(_ rejection: Rejection, byResolver: Bool = false) -> Delivery {
        var isWanted = false
        defer { if !isWanted { rejection.excuse() } }
        return seal(as: .rejected, with: rejection, byResolver: byResolver) { isWanted = $0 }
    }

    /// Seals the box with no outcome. Its links fire only to discard the boxes after it.
    final func discard() -> Delivery {
        seal(as: .discarded, byResolver: false) { _ in }
    }

    @usableFromInline
    final func awaitResolver() {
        begin(waitingFor: .bareResolver)
    }

    /// Keeps `hook` to run when the box is marked, or runs it now if it has been.
    final func addCancellationHook(_ hook: ContextualClosure, awaitingResolver: Bool) {
        let isKept = editProducer { $0.add(hook, awaitingResolver: awaitingResolver) }
        withExtendedLifetime(hook) { if !isKept, isMarked { hook.call() } }
    }

    /// Rejects the box with its resolver's error.
    @usableFromInline
    final func resolve(throwing error: any Error) {
        // A box that somebody did cancel is marked, and ignores this. So a `CancellationError` has strayed from other work.
        let isStray = type(of: error) == CancellationError.self
        let rejection = Rejection(error, at: origin, by: upstream.producer?.activity.name, isStray: isStray)
        Drain.run(from: reject(rejection, byResolver: true))
    }

    /// Rejects the box with the error of the async closure that has its resolver.
    package final func resolve(thrownByTask error: any Error) {
        Drain.run(from: reject(Rejection(thrownByTask: error, at: origin), byResolver: true))
    }

    /// The error of a rejected box, which then counts as handled.
    package final func observeError() -> (any Error)? { rejection?.observe() }

    /// Has the box adopt `inner` in place of its resolver, and returns false if it is too late for that.
    final func resolve(adopting inner: AnyBox) -> Bool {
        guard let former = dismissResolver() else { return false }
        withExtendedLifetime(former) { Drain.run(from: adopt(inner)) }
        return true
    }

    /// Rejects the box if it still needs its resolver, which is being freed.
    final func resolverDidEnd() {
        guard !isSealed, needsResolver else { return }
        let activity = upstream.producer?.activity ?? Activity()
        let culprit = activity.name ?? "a resolver that was released unused"
        let rejection = Rejection(PromiseError.abandoned, at: origin, by: culprit)
        if !activity.isOptional, !isMarked { Witness.resolverWasAbandoned(at: origin, with: rejection) }
        // Sealing releases the hooks, which may hold more resolvers, so it counts toward the drain's depth.
        Drain.run(.call { self.reject(rejection, byResolver: true) })
    }
}
