import Dispatch

extension Thenable {
    /// Uses the value, and gives a promise that is fulfilled when `body` has returned. Follow it with `catch`.
    ///
    /// A rejection or a cancellation skips `body` and passes on.
    @inlinable
    public func done(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (T) throws -> Void) -> Promise<
        Void
    > {
        asPromise().map(running: Handler(body, stage: .return))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    @inlinable
    public func done(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (T) throws -> Void
    ) -> Promise<Void> {
        asPromise().map(running: Handler(body, on: dispatcher, flags: flags))
    }

    /// Uses the value, and gives a promise of that same value.
    ///
    /// A rejection or a cancellation skips `body` and passes on.
    public func get(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (T) throws -> Void) -> Promise<T> {
        asPromise().get(running: Handler(body, stage: .return))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func get(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (T) throws -> Void
    ) -> Promise<T> {
        asPromise().get(running: Handler(body, on: dispatcher, flags: flags))
    }

    /// Shows `body` the result, whatever it is, and gives a promise of that same result.
    ///
    /// `body` also runs on cancellation. An error that it has seen counts as handled.
    public func tap(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (Result<T, any Error>) -> Void)
        -> Promise<T>
    {
        asPromise().tap(running: Handler(body, stage: .map))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func tap(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (Result<T, any Error>) -> Void
    ) -> Promise<T> {
        asPromise().tap(running: Handler(body, on: dispatcher, flags: flags))
    }
}

extension Guarantee {
    /// Uses the value, and gives a guarantee that is fulfilled when `body` has returned.
    @discardableResult
    public func done(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (T) -> Void) -> Guarantee<Void> {
        Guarantee<Void>(shielding: promise.map(running: Handler(body, stage: .return)))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    @discardableResult
    public func done(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, _ body: @escaping @Sendable (T) -> Void
    ) -> Guarantee<Void> {
        Guarantee<Void>(shielding: promise.map(running: Handler(body, on: dispatcher, flags: flags)))
    }

    /// Uses the value, and gives a guarantee of that same value.
    public func get(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (T) -> Void) -> Guarantee<T> {
        Guarantee(shielding: promise.get(running: Handler(body, stage: .return)))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func get(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, _ body: @escaping @Sendable (T) -> Void
    ) -> Guarantee<T> {
        Guarantee(shielding: promise.get(running: Handler(body, on: dispatcher, flags: flags)))
    }
}

extension Promise {
    fileprivate func get(running handler: Handler<T, Void>) -> Promise<T> {
        map(
            running: handler.wrapped { value, body in
                try body(value)
                return value
            })
    }

    fileprivate func tap(running handler: Handler<Result<T, any Error>, Void>) -> Promise<T> {
        step(.always, on: handler.executor) { [call = handler.call] outcome in
            try call(outcome.observe())
            return .settle(outcome)
        }
    }
}
