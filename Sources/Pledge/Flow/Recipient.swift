/// One caller of a load or a batch. Its promise face is a pending box and its hook, and its async face a suspension and its
/// cancellation handler.
///
/// It gets its outcome as a sealed box, so it need not know the value's type.
@usableFromInline
package final class Recipient: Caller, @unchecked Sendable {  // Sound: each variable says why.
    private enum Face {
        case promise(AnyBox)
        case task(Suspension)
    }

    @usableFromInline let origin: Origin
    private let face: Face

    /// What the caller has joined. It is set before the caller can be cancelled.
    private var work: (any SharedWork)?

    /// Only the thread that has taken the caller out of its load writes these, before the caller goes on.
    private var outcome: AnyBox?
    private var wasLast: Bool = false

    /// Makes the caller of a promise, whose `box` is new.
    @usableFromInline
    init(settling box: AnyBox, priority: LinePriority?) {
        origin = box.origin
        face = .promise(box)
        super.init(priority: priority, inside: .current)
        box.awaitResolver()
    }

    /// Makes the caller that is the current task.
    @usableFromInline
    package init(at origin: Origin, priority: LinePriority?) {
        let load = SharedLoad.current
        self.origin = origin
        face = .task(Suspension(at: origin))
        super.init(priority: priority, inside: load, isSure: load != nil && SharedLoad.awaitingCurrentTask != nil)
    }

    /// A caller that a machine has given back. Sound: the tools give their machines no other kind.
    @usableFromInline
    static func of(_ caller: Caller) -> Recipient {
        unsafeDowncast(caller, to: Recipient.self)
    }

    /// Gives the caller the outcome of a sealed box of its value's type.
    @usableFromInline
    func receive(_ outcome: AnyBox) {
        switch face {
        case .promise(let box):
            // A box that is marked is left to its cancellation, which runs the hook.
            if box.dismissResolver() != nil {
                Drain.run(from: box.settle(as: outcome))
            } else {
                outcome.rejection?.excuse()
            }
        case .task(let suspension):
            self.outcome = outcome
            suspension.wake()
        }
    }

    /// Gives the promise of a caller that has joined `work` its hook.
    @usableFromInline
    func follow(_ work: any SharedWork) {
        guard case .promise(let box) = face else { return }
        self.work = work
        let hook = ContextualClosure(stopIfLast)
        let awaited = work.awaited.producer
        let activity = awaited.activity
        box.editProducer { producer in
            producer.activity = activity
            producer.relayed = awaited.relayed
            producer.leave = { self.leave() == .deserted }
            producer.add(hook, awaitingResolver: false)
        }
        withExtendedLifetime(hook) {}
    }

    /// Suspends the task of a caller that has joined `work`, and gives the box that is fulfilled with its value.
    @usableFromInline
    package nonisolated(nonsending) func wait(for work: any SharedWork) async throws -> AnyBox {
        self.work = work
        if case .task(let suspension) = face {
            suspension.wait(for: .producer(work.awaited.producer))
            // If the load has returned first, its answer stands, so that no value is lost.
            await suspension.untilOver { if self.leave() != .tooLate { suspension.callOff() } }
        }
        if let outcome, outcome.isFulfilled { return outcome }
        stopIfLast()
        throw outcome?.observeError() ?? CancellationError()
    }

    /// The first half of a cancellation, which runs under a lock. It frees the key at once.
    private func leave() -> Load.Dismissal {
        let dismissal = work?.dismiss(self) ?? .tooLate
        if dismissal == .deserted { wasLast = true }
        return dismissal
    }

    /// The second half, which may run hooks.
    @Sendable private func stopIfLast() {
        if wasLast { work?.stop(holding: .current, for: origin) }
    }

    /// Like `wait(for:)`, but gives the value. Sound: the caller names the type of its tool's values.
    @inlinable
    package nonisolated(nonsending) func value<Value: Sendable>(of work: any SharedWork) async throws -> Value {
        unsafeDowncast(try await wait(for: work), to: Box<Value>.self).settledValue
    }
}

extension AnyBox {
    /// A box that is rejected already.
    @usableFromInline
    static func rejected(_ rejection: Rejection, at origin: Origin) -> AnyBox {
        let box = AnyBox(origin: origin)
        _ = box.reject(rejection)
        return box
    }
}

extension Box {
    /// A box that is fulfilled already.
    @inlinable
    static func fulfilled(_ value: Value, at origin: Origin) -> Box {
        let box = Box(origin: origin)
        _ = box.seal(.success(value))
        return box
    }
}
