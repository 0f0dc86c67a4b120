/// One load of a `SingleFlight` or a cache: all of it that does not depend on the types of keys and values.
@usableFromInline
package final class Flight: Load, SharedWork, @unchecked Sendable {  // Sound: adds only constants.
    @usableFromInline package let awaited: Awaited
    @usableFromInline let origin: Origin
    private let dismissal: @Sendable (Caller, Flight) -> Dismissal

    /// `box` will adopt the work, if that is a promise. `dismissal` tells the table of a caller's leaving.
    @usableFromInline
    init(for caller: Recipient, box: AnyBox?, dismissal: @escaping @Sendable (Caller, Flight) -> Dismissal) {
        awaited = Awaited(box)
        origin = caller.origin
        self.dismissal = dismissal
        super.init(for: caller)
    }

    @usableFromInline
    package func dismiss(_ caller: Caller) -> Dismissal {
        dismissal(caller, self)
    }

    @usableFromInline
    func stop() {
        stop(for: origin)
    }

    /// Calls `body` inside the load.
    @usableFromInline
    func start(_ body: (Flight) -> Void) {
        Environment(load: context).run { body(self) }
    }

    /// Has the box adopt what `start` gives, and calls `finish` with that box once it is sealed.
    @usableFromInline
    func adopt(_ start: () -> (promise: AnyObject, box: AnyBox), then finish: @escaping @Sendable (AnyBox) -> Void) {
        guard let box = awaited.producer.relayed else { return }
        box.observe(claims: false) { finish(box) }
        let work = start()
        withExtendedLifetime(work.promise) { Drain.run(from: box.adopt(work.box)) }
    }

    /// The outcome of an async load that has thrown.
    @usableFromInline
    package func failure(_ error: any Error) -> AnyBox {
        .rejected(Rejection(thrownByTask: error, at: origin), at: origin)
    }

    /// Gives the callers that the table has let go of `outcome`, or the old value in its place.
    @usableFromInline
    func answer(_ callers: [Caller], with outcome: AnyBox, fallback: AnyBox?, wasRefresh: Bool) {
        // This cannot change any more: the load has no callers, and is not in the table.
        let isCancelled = context.isCancelled
        let given = isCancelled ? .rejected(.cancellation, at: origin) : fallback ?? outcome
        if let rejection = outcome.rejection, callers.isEmpty || given !== outcome {
            rejection.excuse()
            if wasRefresh, callers.isEmpty, !rejection.isCancellation {
                LogEvent.refreshFailed(rejection.error, file: origin.file, line: origin.line).send(rejection.trace)
            }
        }
        for caller in callers.lazy.map(Recipient.of) {
            // The others have left a caller who closed a ring. Nobody cancelled that one, so it gets a failure.
            caller.receive(isCancelled && !caller.isCounted ? caller.refusal : given)
        }
        context.didReturn()
    }
}

extension Recipient {
    fileprivate var refusal: AnyBox { .rejected(Rejection(PromiseError.returnedSelf, at: origin), at: origin) }
}

extension Rejection {
    /// Whether another attempt could succeed, or `nil` for a cancellation.
    @usableFromInline var isRetriable: Bool? { isCancellation ? nil : error.mayBeRetried }
}
