extension Promise {
    /// Cancels this promise, and whatever work only it was waiting for.
    ///
    /// Does nothing if the promise has settled. Otherwise ``isCancelled`` is true on return, and every consumer gets
    /// `CancellationError`. Handlers that have not started are skipped, except `ensure`, `ensureThen` and `finally`.
    /// Safe to call from any thread, any number of times.
    public func cancel() {
        cancel(on: nil)
    }

    /// Cancels as ``cancel()`` does, but runs the `onCancel` hooks and starts the rejection on `dispatcher`.
    ///
    /// Use it where no other code may run: under a lock, or in a task's cancellation handler, which runs under one.
    /// So that no `deinit` runs there either, the chain's handlers are kept until `dispatcher` has had its turn.
    public func cancel(on dispatcher: (any Dispatcher)?) {
        withExtendedLifetime(self) { Cancellation.cancel(box, settlingOn: dispatcher) }
    }

    /// Whether the promise has been cancelled, or was rejected with a cancellation that `catch` skips.
    public var isCancelled: Bool {
        box.isMarked || box.rejection?.isCancellation == true
    }

    /// A promise with the same outcome and a claim of its own, to hand to one of several callers.
    ///
    /// Cancelling it cancels this promise only if no other consumer remains.
    @inlinable
    public func branch(file: StaticString = #fileID, line: UInt = #line) -> Promise<T> {
        Promise(self, file: file, line: line)
    }

    /// A branch, or `nil` if the promise has settled or been cancelled.
    ///
    /// Use it to join shared work: no other consumer's leaving can come between the check and the claim.
    public func branchIfPending(file: StaticString = #fileID, line: UInt = #line) -> Promise<T>? {
        guard box.borrowClaim() else { return nil }
        defer { box.returnClaim() }
        return branch(file: file, line: line)
    }

    /// A promise with the same outcome that ignores cancellation, to keep in a cache or to run on past a timeout.
    ///
    /// Consumers of the result can still be cancelled, and leave; the work carries on for later ones.
    @inlinable
    public func shielded(file: StaticString = #fileID, line: UInt = #line) -> Promise<T> {
        let promise = Promise(following: self, origin: Origin(.shielded, file: file, line: line))
        promise.box.protect(with: .always)
        return promise
    }
}
