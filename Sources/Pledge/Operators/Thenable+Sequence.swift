import Dispatch

extension Thenable where T: Sequence {
    /// Gives a promise of the transformed elements. A rejection or a cancellation passes on.
    public func mapValues<U>(
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T.Element) throws -> U
    ) -> Promise<[U]> {
        asPromise().map(running: Handler(transform, stage: .map).wrapped { try $0.map($1) })
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    public func mapValues<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ transform: @escaping @Sendable (T.Element) throws -> U
    ) -> Promise<[U]> {
        asPromise().map(running: Handler(transform, on: dispatcher, flags: flags).wrapped { try $0.map($1) })
    }

    /// Gives a promise of the sequences that `transform` returns, joined. A rejection or a cancellation passes on.
    public func flatMapValues<U: Sequence & SendableMetatype>(
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T.Element) throws -> U
    ) -> Promise<[U.Element]> {
        asPromise().map(running: Handler(transform, stage: .map).wrapped { try $0.flatMap($1) })
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    public func flatMapValues<U: Sequence & SendableMetatype>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ transform: @escaping @Sendable (T.Element) throws -> U
    ) -> Promise<[U.Element]> {
        asPromise().map(running: Handler(transform, on: dispatcher, flags: flags).wrapped { try $0.flatMap($1) })
    }

    /// Gives a promise of the transformed elements that are not `nil`. A rejection or a cancellation passes on.
    public func compactMapValues<U>(
        @_inheritActorContext _ transform: @escaping @Sendable @isolated(any) (T.Element) throws -> U?
    ) -> Promise<[U]> {
        asPromise().map(running: Handler(transform, stage: .map).wrapped { try $0.compactMap($1) })
    }

    /// The same, but runs `transform` on `dispatcher`, or on the settling thread if that is `nil`.
    public func compactMapValues<U>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ transform: @escaping @Sendable (T.Element) throws -> U?
    ) -> Promise<[U]> {
        asPromise().map(running: Handler(transform, on: dispatcher, flags: flags).wrapped { try $0.compactMap($1) })
    }

    /// Gives a promise of the elements that `isIncluded` accepts. A rejection or a cancellation passes on.
    public func filterValues(
        @_inheritActorContext _ isIncluded: @escaping @Sendable @isolated(any) (T.Element) throws -> Bool
    ) -> Promise<[T.Element]> where T.Element: Sendable {
        asPromise().map(running: Handler(isIncluded, stage: .map).wrapped { try $0.filter($1) })
    }

    /// The same, but runs `isIncluded` on `dispatcher`, or on the settling thread if that is `nil`.
    public func filterValues(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        _ isIncluded: @escaping @Sendable (T.Element) throws -> Bool
    ) -> Promise<[T.Element]> where T.Element: Sendable {
        asPromise().map(running: Handler(isIncluded, on: dispatcher, flags: flags).wrapped { try $0.filter($1) })
    }

    /// Gives a promise of the first element that `predicate` accepts, or rejects with ``PromiseError/emptySequence``. A
    /// rejection or a cancellation passes on.
    public func firstValue(
        @_inheritActorContext where predicate: @escaping @Sendable @isolated(any) (T.Element) throws -> Bool
    ) -> Promise<T.Element> where T.Element: Sendable {
        asPromise().map(running: Handler(predicate, stage: .map).wrapped { try required($0.first(where: $1)) })
    }

    /// The same, but runs `predicate` on `dispatcher`, or on the settling thread if that is `nil`.
    public func firstValue(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
        where predicate: @escaping @Sendable (T.Element) throws -> Bool
    ) -> Promise<T.Element> where T.Element: Sendable {
        asPromise().map(
            running: Handler(predicate, on: dispatcher, flags: flags).wrapped { try required($0.first(where: $1)) })
    }
}

extension Thenable where T: Sequence, T.Element: Comparable & Sendable {
    /// Gives a promise of the elements in ascending order, sorted on `dispatcher` or else on the settling thread.
    /// A rejection or a cancellation passes on.
    public func sortedValues(on dispatcher: (any Dispatcher)? = nil, flags: DispatchWorkItemFlags? = nil) -> Promise<
        [T.Element]
    > {
        map(on: dispatcher, flags: flags) { $0.sorted() }
    }
}

extension Thenable where T: Collection, T.Element: Sendable {
    /// A promise of the first element, which rejects with ``PromiseError/emptySequence`` if there is none.
    public var firstValue: Promise<T.Element> { map(on: nil) { try required($0.first) } }
}

extension Thenable where T: BidirectionalCollection, T.Element: Sendable {
    /// A promise of the last element, which rejects with ``PromiseError/emptySequence`` if there is none.
    public var lastValue: Promise<T.Element> { map(on: nil) { try required($0.last) } }
}

private func required<Element>(_ element: Element?) throws -> Element {
    guard let element else { throw PromiseError.emptySequence }
    return element
}
