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
        let jobs = try MapJobs(limit: limit, at: Origin(file: file, line: line))
        // Sound: the group waits for its children, and a child releases its closure before it ends.
        return try await withoutActuallyEscaping(transform) { transform in
            try await holdingVirtualTime { try await mapInGroup(jobs, limit: limit, on: isolation, transform) }
        }
    }

    /// Starts a worker for an element whenever there is a place. Workers fetch further elements of a plain sequence
    /// themselves, which is several times as fast. Any other sequence is read here, on the caller's actor.
    @inlinable
    func mapInGroup<Output: Sendable>(
        _ jobs: MapJobs, limit: Int, on isolation: isolated (any Actor)?,
        _ transform: @escaping @Sendable (Element) async throws -> Output
    ) async throws -> [Output] {
        var iterator = makeIterator()
        let isPlain = self is any PlainSequence
        let mapping = Locked(Mapping<Element, Output>(sharing: isPlain ? { iterator.next() } : nil))
        await withTaskGroup(of: ClockHold.self, isolation: isolation) { group in
            // A closure runs on its function's actor only if it captures that.
            _ = isolation
            var workerCount = 0
            var hold = ClockHold()
            while true {
                while workerCount < limit, !mapping.withLock({ $0.hasFailed }) {
                    let own = isPlain ? nil : iterator.next()
                    guard let first = mapping.withLock({ isPlain ? $0.takeShared() : $0.take(own) }) else { break }
                    group.addTask { await jobs.work(on: mapping, beginningWith: first, transform) }
                    workerCount += 1
                }
                hold.release?()
                guard let next = await group.next() else { break }
                hold = next
                workerCount -= 1
                if mapping.withLock({ $0.hasFailed }) { group.cancelAll() }
            }
        }
        return try mapping.replace(with: Mapping(sharing: nil)).outcome()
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

/// How far one `map` has come. Its workers share it under a lock.
@usableFromInline @frozen
struct Mapping<Element: Sendable, Output: Sendable> {
    @usableFromInline typealias Item = (index: Int, element: Element)

    /// Gives the next element of a plain sequence.
    @usableFromInline let shared: (() -> Element?)?
    @usableFromInline var outputs: [Output?] = []
    @usableFromInline var failure: (any Error)?

    @inlinable
    init(sharing shared: (() -> Element?)?) {
        self.shared = shared
    }

    @inlinable var hasFailed: Bool { failure != nil }

    /// Gives `element` its place among the outputs.
    @inlinable
    mutating func take(_ element: Element?) -> Item? {
        guard let element else { return nil }
        outputs.append(nil)
        return (outputs.count - 1, element)
    }

    @inlinable
    mutating func takeShared() -> Item? {
        hasFailed ? nil : take(shared?())
    }

    @inlinable
    func outcome() throws -> [Output] {
        if let failure { throw failure }
        return outputs.map { $0! }
    }
}
