import Pledge

extension Promise {
    /// Suspends until the promise settles, then returns its value or throws its error.
    ///
    /// The await is one more consumer. Cancelling the task throws `CancellationError` here, and cancels the work only if
    /// it has no other consumer. A promise that has settled gives its result even to a cancelled task. While
    /// `withResource` is opening, the await ignores the cancellation of that opening, so that no resource is dropped.
    public func async(file: StaticString = #fileID, line: UInt = #line, isolation: isolated (any Actor)? = #isolation)
        async throws -> T
    {
        let consumer = anyBox.follower(file: file, line: line)
        if isPending { await settling(of: consumer, tracing: anyBox) }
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
            await Suspension(at: Origin(file: file, line: line)).untilOver()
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

/// Every await of a promise. It claims `box`, and passes the task's cancellation on.
private nonisolated(nonsending) func settling(of box: AnyBox, tracing traced: AnyBox, isCancellable: Bool = true) async
{
    let suspension = Suspension(at: box.origin)
    box.observe(claims: true, suspension.wake)
    guard isCancellable else { return await suspension.untilOver(for: traced, orCancel: nil) }
    // A task's cancellation handler runs under that task's lock, and resuming another task takes that one's. So this
    // one only marks: two cancelled tasks whose hooks settle each other's promises would otherwise deadlock.
    await suspension.untilOver(for: traced) { [opening = Opening.around(.active)] in
        let cancel: @Sendable () -> Void = { Cancellation.cancel(box, settlingOn: SystemTimekeeper.shared) }
        if opening?.putsOff(cancel) != true { cancel() }
    }
}
