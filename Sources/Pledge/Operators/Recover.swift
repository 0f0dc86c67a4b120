import Dispatch

extension CatchMixin {
    /// Replaces an error with the outcome of the promise that `body` returns.
    ///
    /// A value skips `body`, and so does cancellation unless `policy` is `.allErrors`. Even then, `body` is skipped if
    /// the promise that this returns has itself been cancelled.
    public func recover<U: Thenable>(
        policy: CatchPolicy = conf.catchPolicy,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (any Error) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(.any(policy), running: Handler(body, stage: .map))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func recover<U: Thenable>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, policy: CatchPolicy = conf.catchPolicy,
        _ body: @escaping @Sendable (any Error) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(.any(policy), running: Handler(body, on: dispatcher, flags: flags))
    }

    /// Replaces any error with the value of the guarantee that `body` returns.
    ///
    /// The result is a guarantee, so `body` also runs on cancellation, and cancelling a later step does not reach the
    /// steps before this one.
    @discardableResult
    public func recover(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (any Error) -> Guarantee<T>)
        -> Guarantee<T>
    {
        Guarantee(shielding: asPromise().recover(.any(.allErrors), running: Handler(body, stage: .map)))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    @discardableResult
    public func recover(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (any Error) -> Guarantee<T>
    ) -> Guarantee<T> {
        Guarantee(
            shielding: asPromise().recover(.any(.allErrors), running: Handler(body, on: dispatcher, flags: flags)))
    }

    /// Recovers from errors of one type, and passes the others on. Cancellation is skipped unless `policy` is
    /// `.allErrors`.
    public func recover<E: Error, U: Thenable>(
        only type: E.Type, policy: CatchPolicy = conf.catchPolicy,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (E) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(ErrorFilter(type, policy), running: Handler(body, stage: .map))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func recover<E: Error, U: Thenable>(
        only type: E.Type, on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        policy: CatchPolicy = conf.catchPolicy, _ body: @escaping @Sendable (E) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(ErrorFilter(type, policy), running: Handler(body, on: dispatcher, flags: flags))
    }

    /// Recovers from one error, even if it stands for cancellation, and passes the others on.
    public func recover<E: Error & Equatable, U: Thenable>(
        only error: E, @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (E) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(ErrorFilter(error), running: Handler(body, stage: .map))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func recover<E: Error & Equatable, U: Thenable>(
        only error: E, on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (E) throws -> U
    ) -> Promise<T> where U.T == T {
        asPromise().recover(ErrorFilter(error), running: Handler(body, on: dispatcher, flags: flags))
    }
}

extension CatchMixin where T == Void {
    /// Handles an error and carries on, unless `body` throws. Cancellation is skipped unless `policy` is `.allErrors`.
    public func recover(
        policy: CatchPolicy = conf.catchPolicy,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (any Error) throws -> Void
    ) -> Promise<Void> {
        asPromise().recover(.any(policy), byRunning: Handler(body, stage: .map))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    public func recover(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, policy: CatchPolicy = conf.catchPolicy,
        _ body: @escaping @Sendable (any Error) throws -> Void
    ) -> Promise<Void> {
        asPromise().recover(.any(policy), byRunning: Handler(body, on: dispatcher, flags: flags))
    }

    /// Handles any error and carries on.
    ///
    /// The result is a guarantee, so `body` also runs on cancellation, and cancelling a later step does not reach the
    /// steps before this one.
    @discardableResult
    public func recover(@_inheritActorContext _ body: @escaping @Sendable @isolated(any) (any Error) -> Void)
        -> Guarantee<Void>
    {
        Guarantee(shielding: asPromise().recover(.any(.allErrors), byRunning: Handler(body, stage: .map)))
    }

    /// The same, but runs `body` on `dispatcher`, or on the settling thread if that is `nil`.
    @discardableResult
    public func recover(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ body: @escaping @Sendable (any Error) -> Void
    ) -> Guarantee<Void> {
        Guarantee(
            shielding: asPromise().recover(.any(.allErrors), byRunning: Handler(body, on: dispatcher, flags: flags)))
    }
}

extension Promise {
    func recover<E, U: Thenable<T>>(_ filter: ErrorFilter<E>, running handler: Handler<E, U>) -> Promise<T> {
        step(.recovery(filter.policy), on: handler.executor) { [call = handler.call] outcome in
            guard case .failure(let rejection) = outcome, let error = filter.take(rejection) else {
                return .settle(outcome)
            }
            return .adopt(try call(error).asPromise())
        }
    }

    fileprivate func recover<E>(_ filter: ErrorFilter<E>, byRunning handler: Handler<E, T>) -> Promise<T> {
        recover(filter, running: handler.wrapped { error, body in Promise.value(try body(error)) })
    }
}
