/// One wait of one task, as the async face of every tool has it. Traces, the watch and a virtual clock can see it.
///
/// It ends through the lock, because ThreadSanitizer cannot see the ordering that a continuation gives when it is resumed
/// before its task has suspended.
package final class Suspension: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// The atomic word is one of these, or zero until then.
    private enum End: UInt32 {
        case woken = 1
        case calledOff
    }

    let origin: Origin

    /// What the task waits for, or `nil` if the watch is not to list the wait.
    private var cause: Upstream?

    /// Unsafe only in name: the end of the wait takes it, so it is resumed at most once.
    private var continuation: UnsafeContinuation<Void, Never>?
    private var endWaitOnClock: (@Sendable () -> Void)?

    package init(at origin: Origin) {
        self.origin = origin
    }

    /// Whether the wait is over.
    var isSealed: Bool { atomicWord != 0 }

    package var isCalledOff: Bool { atomicWord == End.calledOff.rawValue }

    /// Says what the task waits for, which lists the wait.
    func wait(for cause: Upstream) {
        var former: Upstream? = cause
        locked {
            if isSealed { return }
            if self.cause == nil { Watch.add(self) }
            swap(&self.cause, &former)
        }
    }

    /// Ends the wait, whether or not the task has begun it. Of this and `callOff()`, only the first call counts.
    @Sendable package func wake() {
        end(as: .woken)
    }

    /// Ends the wait, though what it was for has not come.
    @Sendable package func callOff() {
        end(as: .calledOff)
    }

    private func end(as end: End) {
        let (continuation, endWaitOnClock, cause) = locked {
            if !isSealed { atomicWord = end.rawValue }
            return (self.continuation.take(), self.endWaitOnClock.take(), self.cause.take())
        }
        if cause != nil { Watch.remove(self) }
        endWaitOnClock?()
        continuation?.resume()
    }

    /// Suspends until the wait is over, in a way that a virtual clock cannot see.
    package nonisolated(nonsending) func untilOver() async {
        if isSealed { return }
        await withUnsafeContinuation { continuation in
            let isOver = locked {
                if !isSealed { self.continuation = continuation }
                return isSealed
            }
            if isOver { continuation.resume() }
        }
        // Reading the atomic word orders what follows after the waker's writes.
        _ = isSealed
    }

    /// Suspends until the wait is over. A virtual clock may move meanwhile, and reports a stall with the trace of `awaited`.
    ///
    /// `cancel` is called if the task is cancelled. That happens under the task's lock, so it must run no foreign code.
    package nonisolated(nonsending) func untilOver(for awaited: AnyBox? = nil, orCancel cancel: (@Sendable () -> Void)?)
        async
    {
        if isSealed { return }
        if let clock = taskTimekeeper { tell(clock, of: awaited, cancel: cancel) }
        guard let cancel else { return await untilOver() }
        await untilOver(on: #isolation, orCancel: cancel)
    }

    private func untilOver(on isolation: isolated (any Actor)?, orCancel cancel: @Sendable () -> Void) async {
        await withTaskCancellationHandler(
            operation: {
                // A closure runs on its function's actor only if it captures that.
                _ = isolation
                await untilOver()
            }, onCancel: cancel, isolation: isolation)
    }

    private func tell(_ clock: any TaskTimekeeper, of awaited: AnyBox?, cancel: (@Sendable () -> Void)?) {
        // The clock must not take a wait that is over already for one that lets it move.
        let releaseClock = holdVirtualTime()
        let endWait = clock.beginAwait({ awaited?.trace ?? self.trace }, cancel: cancel)
        let isOver = locked {
            if !isSealed { endWaitOnClock = endWait }
            return isSealed
        }
        if isOver { endWait() }
        releaseClock?()
    }
}

extension Suspension: Traced {
    var snapshot: Snapshot { Snapshot(of: locked { cause } ?? .work, label: nil) }

    private var trace: PromiseTrace { isSealed ? PromiseTrace(.fulfilled, frames: []) : PendingPath.trace(of: self) }
}

/// Sleeps by the clock that timers use. Throws if the task is cancelled, or its virtual clock ends.
package nonisolated(nonsending) func sleep(for interval: Interval, at origin: Origin) async throws {
    let suspension = Suspension(at: origin.with(.delay))
    let alarm = Alarm(after: interval, on: currentTimekeeper) { isDue in
        isDue ? suspension.wake() : suspension.callOff()
    }
    suspension.wait(for: interval < .forever ? .alarm(alarm) : .never)
    if interval < .forever { alarm.timekeeper.add(alarm) }
    await suspension.untilOver(orCancel: suspension.callOff)
    alarm.timekeeper.remove(alarm)
    if suspension.isCalledOff { throw CancellationError() }
}
