import Dispatch

extension Thenable {
    /// Gives a promise of the transformed value. A key path serves as `transform` too.
    ///
    /// A rejection or a cancellation skips `transform` and passes on.
    @inlinable
    public func map<U>(@_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) throws -> U)
        -> Promise<U>
    {
        asPromise().map(running: Handler(transform, stage: .map))
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    @inlinable
    public func map<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ transform: @escaping @Sendable (T) throws -> U
    ) -> Promise<U> {
        asPromise().map(running: Handler(transform, on: dispatcher, flags: flags))
    }

    /// Gives a promise of the transformed value, or rejects with ``PromiseError/compactMap(_:_:)`` if that is `nil`.
    ///
    /// A rejection or a cancellation skips `transform` and passes on.
    public func compactMap<U>(@_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) throws -> U?)
        -> Promise<U>
    {
        asPromise().compactMap(running: Handler(transform, stage: .map))
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    public func compactMap<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ transform: @escaping @Sendable (T) throws -> U?
    ) -> Promise<U> {
        asPromise().compactMap(running: Handler(transform, on: dispatcher, flags: flags))
    }

    /// Gives a promise that drops the value. A rejection or a cancellation passes on. No queue is involved.
    public func asVoid() -> Promise<Void> {
        map(on: nil) { _ in }
    }
}

extension Guarantee {
    /// Gives a guarantee of the transformed value. A key path serves as `transform` too.
    public func map<U>(@_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) -> U) -> Guarantee<U> {
        Guarantee<U>(shielding: promise.map(running: Handler(transform, stage: .map)))
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    public func map<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, _ transform: @escaping @Sendable (T) -> U
    ) -> Guarantee<U> {
        Guarantee<U>(shielding: promise.map(running: Handler(transform, on: dispatcher, flags: flags)))
    }

    /// Gives a guarantee that drops the value. No queue is involved.
    public func asVoid() -> Guarantee<Void> {
        Guarantee<Void>(shielding: promise.asVoid())
    }
}

extension Promise {
    @inlinable
    func map<U>(running handler: Handler<T, U>) -> Promise<U> {
        step(.value, on: handler.executor) { [call = handler.call] in .settle(.success(try call($0.get()))) }
    }

    fileprivate func compactMap<U>(running handler: Handler<T, U?>) -> Promise<U> {
        map(
            running: handler.wrapped { value, transform in
                guard let mapped = try transform(value) else { throw PromiseError.compactMap(value, U.self) }
                return mapped
            })
    }
}
