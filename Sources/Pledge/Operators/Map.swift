import Dispatch

extension Thenable {
    /// Gives a promise of the transformed value. A key path serves as `transform` too.
    ///
    /// A rejection or a cancellation skips `transform` and passes on.
    @inlinable
    public func map<U>(
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) throws -> U
    ) -> Promise<U> {
        map(running: PromiseHandler(isolation: isolation, transform), file: file, line: line)
    }

    /// Gives a promise of the value as transformed on `dispatcher`, or on the settling thread if that is `nil`.
    @inlinable
    public func map<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ transform: @escaping @Sendable (T) throws -> U
    ) -> Promise<U> {
        map(running: PromiseHandler(on: dispatcher, flags: flags, transform), file: file, line: line)
    }

    /// Gives a promise of the value as transformed by a handler that has a place of its own.
    @_disfavoredOverload
    @inlinable
    public func map<U>(running handler: PromiseHandler<T, U>, file: StaticString = #fileID, line: UInt = #line)
        -> Promise<U>
    {
        asPromise().map(at: Origin(.map, file: file, line: line), running: handler)
    }

    /// Gives a promise of the transformed value, or rejects with ``PromiseError/compactMap(_:_:)`` if that is `nil`.
    ///
    /// A rejection or a cancellation skips `transform` and passes on.
    @inlinable
    public func compactMap<U>(
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) throws -> U?
    ) -> Promise<U> {
        asPromise().compactMap(PromiseHandler(isolation: isolation, transform), file: file, line: line)
    }

    /// Transforms the value on `dispatcher`, or on the settling thread if that is `nil`, and rejects if it gives `nil`.
    @inlinable
    public func compactMap<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ transform: @escaping @Sendable (T) throws -> U?
    ) -> Promise<U> {
        asPromise().compactMap(PromiseHandler(on: dispatcher, flags: flags, transform), file: file, line: line)
    }

    /// Gives a promise that drops the value. A rejection or a cancellation passes on. No queue is involved.
    @inlinable
    public func asVoid(file: StaticString = #fileID, line: UInt = #line) -> Promise<Void> {
        asPromise().map(
            at: Origin(.asVoid, file: file, line: line), running: PromiseHandler(placement: .inline) { _ in })
    }
}

extension Guarantee {
    /// Gives a guarantee of the transformed value. A key path serves as `transform` too.
    @inlinable
    public func map<U>(
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T) -> U
    ) -> Guarantee<U> {
        Guarantee<U>(
            wrapping: promise.map(running: PromiseHandler(isolation: isolation, transform), file: file, line: line))
    }

    /// Gives a guarantee of the value as transformed on `dispatcher`, or on the settling thread if that is `nil`.
    @inlinable
    public func map<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ transform: @escaping @Sendable (T) -> U
    ) -> Guarantee<U> {
        Guarantee<U>(
            wrapping: promise.map(
                running: PromiseHandler(on: dispatcher, flags: flags, transform), file: file, line: line))
    }

    /// Gives a guarantee that drops the value. No queue is involved.
    @inlinable
    public func asVoid(file: StaticString = #fileID, line: UInt = #line) -> Guarantee<Void> {
        Guarantee<Void>(wrapping: promise.asVoid(file: file, line: line))
    }
}

extension Promise {
    @inlinable
    func map<U>(at origin: Origin, running handler: PromiseHandler<T, U>) -> Promise<U> {
        step(at: origin, .value, running: handler) { outcome, transform in
            .settle(.success(try transform(outcome.get())))
        }
    }

    @inlinable
    func compactMap<U>(_ handler: PromiseHandler<T, U?>, file: StaticString, line: UInt) -> Promise<U> {
        step(at: Origin(.compactMap, file: file, line: line), .value, running: handler) { outcome, transform in
            let value = try outcome.get()
            guard let mapped = try transform(value) else { throw PromiseError.compactMap(value, U.self) }
            return .settle(.success(mapped))
        }
    }
}
