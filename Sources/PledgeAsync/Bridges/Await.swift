import Pledge

extension Promise {
    /// Suspends until the promise settles, then returns its value or throws its error.
    ///
    /// The await is one more consumer. Cancelling the task throws `CancellationError` here, and cancels the work only if
    /// it has no other consumer. A promise that has settled gives its result even to a cancelled task. An await that would
    /// wait for its own async closure leaves as a cancelled one does, and throws `PromiseError.returnedSelf`.
    public func async(file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation)
        async throws -> T
    {
        let consumer = anyBox.follower(file: file, line: line)
        var closedRing = false
        if isPending {
            closedRing = await consumer.settling(as: .throwing, tracing: anyBox)
        } else {
            anyBox.leaveRemainderToBody()
        }
        return try outcome(for: consumer, closedRing: closedRing)
    }

    /// Awaits a promise that is the task's own: cancelling the task cancels it. `onFailure` is called on the thread that
    /// rejects it.
    func consume(isolation: isolated (any Actor)? = #isolation, onFailure: (@Sendable () -> Void)? = nil) async throws
        -> T
    {
        try outcome(for: anyBox, closedRing: await anyBox.settling(as: .throwing, onFailure: onFailure))
    }

    private func outcome(for consumer: AnyBox, closedRing: Bool) throws -> T {
        // The value may have arrived just as the task was cancelled.
        if let value { return value }
        if closedRing { throw PromiseError.returnedSelf }
        if anyBox.hasMetCancellation { AsyncBody.current?.noteCancellation() }
        throw consumer.observeError() ?? anyBox.observeError() ?? CancellationError()
    }
}

extension Guarantee {
    /// Suspends until the value arrives. Cancelling the task does not end the wait; `Promise(guarantee).async()` does.
    ///
    /// If the guarantee is abandoned, which is reported, this never returns.
    public func async(isolation: isolated (any Actor)? = #isolation) async -> T {
        let box = asPromise().anyBox
        if !box.hasEnded { await box.settling(as: .uncancellable) }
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
        await anyBox.follower(file: file, line: line).settling(as: .cancellable, tracing: anyBox)
    }
}

private enum AwaitKind {
    case uncancellable, cancellable

    /// Cancellable, and able to refuse a ring with an error.
    case throwing

    /// For the end of this remainder. It cannot be cancelled, so in a ring it is the remainder that gives way.
    case end(Remainder)

    var isThrowing: Bool { if case .throwing = self { true } else { false } }

    var isCancellable: Bool { if case .cancellable = self { true } else { isThrowing } }
}

extension Remainder {
    /// Suspends until the work has stopped, even in a cancelled task. Traces call the wait `name`.
    func waitForEnd(
        called name: String, file: StaticString, line: UInt, isolation: isolated (any Actor)? = #isolation
    ) async {
        let end = end(called: name, file: file, line: line)
        if end.isPending { await end.asPromise().anyBox.settling(as: .end(self)) }
    }
}

extension AnyBox {
    /// Every await of a promise. It claims the box, tells a virtual clock, and passes the task's cancellation on.
    ///
    /// Returns whether it has cancelled the box because that waits for the async body which is awaiting it.
    @discardableResult
    fileprivate func settling(
        as kind: AwaitKind, tracing traced: AnyBox? = nil, isolation: isolated (any Actor)? = #isolation,
        onFailure: (@Sendable () -> Void)? = nil
    ) async -> Bool {
        let handoff = Handoff<Void>()
        let body = AsyncBody.current
        let link = Await(
            self, among: body?.awaits, isSure: body?.isSure == true,
            hasDeadline: kind.isCancellable && body?.hasDeadline == true,
            isCancelledWithBody: kind.isCancellable && body?.isUncancellable == false
        ) {
            if !self.isFulfilled { onFailure?() }
            handoff.put(())
        }
        let closesRing = kind.isThrowing && link.refuseRing()
        if case .end(let remainder) = kind { remainder.leaveRings() }
        if let clock = virtualTimekeeper.flatMap({ $0 as? any AwaitWatcher }) {
            // The clock must not take a wait that is over already for one that lets it move.
            let releaseClock = holdVirtualTime()
            let endWait = clock.beginAwait(
                { (traced ?? self).trace }, cancel: kind.isCancellable ? { @Sendable in link.cancel(on: nil) } : nil
            )
            handoff.whenReady(endWait)
            releaseClock?()
        }
        // A task's cancellation handler runs under that task's lock, and resuming another task takes that one's. So this
        // one only marks: two cancelled tasks whose hooks settle each other's promises would otherwise deadlock.
        await withTaskCancellationHandler(
            operation: { await handoff.take(isolation: isolation) },
            onCancel: { if kind.isCancellable { link.cancel(on: SystemTimekeeper.shared) } }, isolation: isolation)
        leaveRemainderToBody()
        return closesRing
    }

    /// The async body that has awaited this box does not end before what the box has left stopping.
    fileprivate func leaveRemainderToBody() {
        if !hasEnded { AsyncBody.current?.outlast(self) }
    }
}
