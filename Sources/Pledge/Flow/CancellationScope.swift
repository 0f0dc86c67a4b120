/// Ends chains with their owner: it cancels them on ``cancel()``, and when it is freed.
///
/// Add a chain with `cancelled(with:)`. Chains do not keep the scope alive, and it forgets each one that settles.
public final class CancellationScope: Sendable {
    let group: CancellationGroup

    /// Makes an empty scope.
    public init() {
        group = CancellationGroup()
    }

    /// Makes the scope of `withCancellationScope`.
    init(holding job: Job) {
        group = CancellationGroup(holding: job)
    }

    deinit {
        cancel()
    }

    /// Whether ``cancel()`` has been called.
    public var isCancelled: Bool { group.isCancelled }

    /// Cancels the scope's chains, and any that is added later. All are marked before the first hook runs, and the hooks
    /// run in the order the chains were added.
    ///
    /// To start afresh, replace the scope with a new one.
    public func cancel() {
        Cancellation.cancel(group)
    }

    fileprivate func add<T>(_ promise: Promise<T>) {
        group.add(promise.box, promise: promise)
    }
}

extension Promise {
    /// Cancels this promise when `scope` is cancelled or freed, and returns it. Put this at the end of the chain.
    @discardableResult
    public func cancelled(with scope: CancellationScope) -> Promise<T> {
        scope.add(self)
        return self
    }
}

extension Finalizer {
    /// Cancels this chain when `scope` is cancelled or freed, and returns it.
    @discardableResult
    public func cancelled(with scope: CancellationScope) -> Finalizer {
        scope.add(promise)
        return self
    }
}
