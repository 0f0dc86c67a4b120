import Pledge

extension Promise {
    /// Suspends until the promise settles, then returns its value or throws its error.
    ///
    /// The await is one more consumer. Cancelling the task throws `CancellationError` here, and cancels the work only if
    /// it has no other consumer. A promise that has settled gives its result even to a cancelled task.
    public func async(file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation)
        async throws -> T
    {
        let consumer = anyBox.follower(file: file, line: line)
        if isPending { await settling(of: consumer, tracing: anyBox) }
        return try outcome(for: consumer)
    }

    /// Awaits a promise that is the task's own: cancelling the task cancels it. `onFailure` is called on the thread that
    /// rejects it.
    func consume(isolation: isolated (any Actor)? = #isolation, onFailure: (@Sendable () -> Void)? = nil) async throws
        -> T
    {
        await settling(of: anyBox, tracing: anyBox, onFailure: onFailure)
        return try outcome(for: anyBox)
    }

    private func outcome(for consumer: AnyBox) throws -> T {
        // The value may have arrived just as the task was cancelled.
        if let value { return value }
        throw consumer.observeError() ?? anyBox.observeError() ?? CancellationError()
    }
}

extension Guarantee {
    /// Suspends until the value arrives. Cancelling the task does not end the wait; `Promise(guarantee).async()` does.
    ///
    /// If the guarantee is abandoned, which is reported, this never returns.
    public func async(file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation)
        async -> T
    {
        let box = asPromise().anyBox
        if !box.isSealed {
            await settling(of: box.follower(file: file, line: line), tracing: box, isCancellable: false)
        }
        while true {
            if let value { return value }
            await Handoff<Void>().take()
        }
    }
}

extension Finalizer {
    /// Suspends until the chain has run to its end, however it does. Cancelling the task cancels the chain, and still
    /// waits for its cleanup.
    public func async(file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation)
        async
    {
        await settling(of: anyBox.follower(file: file, line: line), tracing: anyBox)
    }
}

/// Every await of a promise. It claims `box`, tells a virtual clock, and passes the task's cancellation on.
private func settling(
    of box: AnyBox, tracing traced: AnyBox, isCancellable: Bool = true, isolation: isolated (any Actor)? = #isolation,
    onFailure: (@Sendable () -> Void)? = nil
) async {
    let handoff = Handoff<Void>()
    box.observe(claims: true) {
        if !box.isFulfilled { onFailure?() }
        handoff.put(())
    }
    if let clock = taskTimekeeper {
        // The clock must not take a wait that is over already for one that lets it move.
        let releaseClock = holdVirtualTime()
        let cancel: @Sendable () -> Void = { Cancellation.cancel(box) }
        handoff.whenReady(clock.beginAwait({ traced.trace }, cancel: isCancellable ? cancel : nil))
        releaseClock?()
    }
    // A task's cancellation handler runs under that task's lock, and resuming another task takes that one's. So this
    // one only marks: two cancelled tasks whose hooks settle each other's promises would otherwise deadlock.
    await withTaskCancellationHandler(
        operation: { await handoff.take(isolation: isolation) },
        onCancel: { if isCancellable { Cancellation.cancel(box, settlingOn: SystemTimekeeper.shared) } },
        isolation: isolation)
}
