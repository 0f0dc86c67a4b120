import Pledge

extension Sequence where Element: Sendable {
    /// Transforms the elements in child tasks, at most `limit` at a time, and returns the results in order.
    ///
    /// ```swift
    /// let receipts = try await parts.map(concurrently: 4) { try await api.put($0) }
    /// ```
    ///
    /// An element is read only when there is a place for it. The first error starts nothing more, cancels the others, and
    /// is thrown once they have returned. A limit below 1 throws `PromiseError.badInput`.
    ///
    /// - Complexity: O(*n*) in the number of elements.
    @inlinable
    public func map<Output: Sendable>(
        concurrently limit: Int, file: StaticString = #fileID, line: UInt = #line,
        isolation: isolated (any Actor)? = #isolation, _ transform: @Sendable (Element) async throws -> Output
    ) async throws -> [Output] {
        let origin = Origin(file: file, line: line)
        let pipeline = try await pipe(limit: limit, delivery: .atEnd, at: origin, on: isolation, transform) { _ in }
        return pipeline.stages.withLock { $0.outputs }.elements
    }

    /// Runs `body` for the elements in child tasks, at most `limit` at a time, and hands each result to `then`.
    ///
    /// ```swift
    /// try await lines.forEach(concurrently: 16, inOrder: true) { try await embed($0) } then: { try output.write($0) }
    /// ```
    ///
    /// `then` runs on the caller's actor, one call at a time: as the results come, or with `inOrder` in the input's order.
    /// At most four times `limit` elements are read ahead of it, so memory stays flat. The sequence is read on that actor
    /// too, so make input that has to wait an `AsyncSequence`.
    ///
    /// The first error starts nothing more, and cancels the others as soon as `then` is not running. It is thrown once they
    /// have returned, and `then` has had the results that were due before it. A cancelled call hands on nothing more, and
    /// throws. A limit below 1 throws `PromiseError.badInput`.
    @inlinable
    public func forEach<Output: Sendable>(
        concurrently limit: Int, inOrder: Bool = false, file: StaticString = #fileID, line: UInt = #line,
        isolation: isolated (any Actor)? = #isolation, _ body: @Sendable (Element) async throws -> Output,
        then: nonisolated(nonsending) (Output) async throws -> Void = { _ in }
    ) async throws {
        let (origin, delivery) = (Origin(file: file, line: line), inOrder ? Delivery.inOrder : .asTheyCome)
        _ = try await pipe(limit: limit, delivery: delivery, at: origin, on: isolation, body, deliver: then)
        try Task.checkCancellation()
    }

    @inlinable
    func pipe<Output: Sendable>(
        limit: Int, delivery: Delivery, at origin: Origin, on isolation: isolated (any Actor)?,
        _ transform: @Sendable (Element) async throws -> Output,
        deliver: nonisolated(nonsending) (Output) async throws -> Void
    ) async throws -> Pipeline<Element, Output> {
        var iterator = makeIterator()
        let next = { iterator.next() }
        let shared = self is any PlainSequence ? next : nil
        let pipeline = try Pipeline<Element, Output>(limit: limit, delivery: delivery, sharing: shared, at: origin)
        // Sound: the group waits for its children, and a child releases its closure before it ends.
        try await withoutActuallyEscaping(transform) { transform in
            try await holdingVirtualTime {
                try await pipeline.run(on: isolation, reading: next, or: nil, transform, deliver: deliver)
            }
        }
        return pipeline
    }
}

extension AsyncSequence where Self: Sendable, Element: Sendable {
    /// Runs `body` for the elements in child tasks, at most `limit` at a time, and hands each result to `then`.
    ///
    /// ```swift
    /// try await changes.forEach(concurrently: 4) { try await api.upload($0) } then: { receipts.append($0) }
    /// ```
    ///
    /// `then` runs on the caller's actor, one call at a time: as the results come, or with `inOrder` in the input's order.
    /// A child task reads the input, so waiting for that delays no result. It reads at most four times `limit` elements
    /// ahead of `then`, so memory stays flat. Virtual time does not wait for the input.
    ///
    /// The first error, also of the input, starts nothing more, and cancels the others as soon as `then` is not running. It
    /// is thrown once they have returned, and `then` has had the results that were due before it. A cancelled call hands on
    /// nothing more, and throws even if its input ends normally. A limit below 1 throws `PromiseError.badInput`.
    @inlinable
    public func forEach<Output: Sendable>(
        concurrently limit: Int, inOrder: Bool = false, file: StaticString = #fileID, line: UInt = #line,
        isolation: isolated (any Actor)? = #isolation, _ body: @Sendable (Element) async throws -> Output,
        then: nonisolated(nonsending) (Output) async throws -> Void = { _ in }
    ) async throws {
        let (origin, delivery) = (Origin(file: file, line: line), inOrder ? Delivery.inOrder : .asTheyCome)
        let pipeline = try Pipeline<Element, Output>(limit: limit, delivery: delivery, sharing: nil, at: origin)
        // Sound: the group waits for its children, and a child releases its closure before it ends.
        try await withoutActuallyEscaping(body) { body in
            try await holdingVirtualTime {
                try await pipeline.run(
                    on: isolation, reading: nil, or: { await pipeline.read(self, body) }, body, deliver: then)
            }
        }
        try Task.checkCancellation()
    }
}

/// A sequence whose iterator runs none of a user's code, so that any thread may advance it under a lock.
@usableFromInline
protocol PlainSequence {}

extension Array: PlainSequence {}
extension ArraySlice: PlainSequence {}
extension ContiguousArray: PlainSequence {}
extension Set: PlainSequence {}
extension Dictionary: PlainSequence {}
extension Range: PlainSequence where Bound == Int {}
extension ClosedRange: PlainSequence where Bound == Int {}
extension StrideTo: PlainSequence where Element == Int {}
extension EnumeratedSequence: PlainSequence where Base: PlainSequence {}
extension Zip2Sequence: PlainSequence where Sequence1: PlainSequence, Sequence2: PlainSequence {}
