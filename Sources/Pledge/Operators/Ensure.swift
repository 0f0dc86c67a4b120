import Dispatch

extension CatchMixin {
    /// Runs `body` once, whether the promise is fulfilled, rejected or cancelled, and then passes the outcome on.
    public func ensure(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) () -> Void) -> Promise<T> {
        asPromise().ensure(running: Handler(nullary: body, stage: .return))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func ensure(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, _ body: @escaping @Sendable () -> Void
    ) -> Promise<T> {
        asPromise().ensure(running: Handler(nullary: body, on: dispatcher, flags: flags))
    }

    /// Runs `body` once, whatever the outcome, and passes that on when the guarantee that `body` returns is fulfilled.
    ///
    /// A cancelled chain waits for this cleanup too.
    public func ensureThen(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) () -> Guarantee<Void>)
        -> Promise<T>
    {
        asPromise().ensureThen(running: Handler(nullary: body, stage: .return))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func ensureThen(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable () -> Guarantee<Void>
    ) -> Promise<T> {
        asPromise().ensureThen(running: Handler(nullary: body, on: dispatcher, flags: flags))
    }
}

extension Finalizer {
    /// Runs `body` once when the chain has ended, whether it was fulfilled, rejected or cancelled.
    @discardableResult
    public func finally(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) () -> Void) -> Finalizer {
        Finalizer(promise.ensure(running: Handler(nullary: body, stage: .return)))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    @discardableResult
    public func finally(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, _ body: @escaping @Sendable () -> Void
    ) -> Finalizer {
        Finalizer(promise.ensure(running: Handler(nullary: body, on: dispatcher, flags: flags)))
    }
}

extension Promise {
    fileprivate func ensure(running handler: Handler<Void, Void>) -> Promise<T> {
        step(.always, on: handler.executor) { [call = handler.call] outcome in
            try call(())
            return .settle(outcome)
        }
    }

    fileprivate func ensureThen(running handler: Handler<Void, Guarantee<Void>>) -> Promise<T> {
        step(.always, on: handler.executor) { [call = handler.call] outcome in
            let afterCleanup: Promise<T> = try call(()).promise.step(.always, on: .inline) { cleanup in
                // An abandoned cleanup abandons the chain, but never hides an error.
                .settle(outcome.flatMap { value in cleanup.map { value } })
            }
            return .outwait(afterCleanup)
        }
    }
}
