import Dispatch

/// Gathers the keys that callers ask for one by one, and loads them together.
///
/// ```swift
/// let users = PromiseBatcher<Int, User>(maxSize: 50, window: .milliseconds(10)) { ids in api.users(ids) }
/// let author = users.run(post.authorID)
/// ```
///
/// The keys that arrive within `window` of the first go in one call, each once, in the order they came. A full batch goes
/// at once. While `concurrently` batches are out, the next goes on filling.
///
/// It keeps no values: put a ``PromiseCache`` in front for that. Batches carry on if you release it.
@_fixed_layout
public final class PromiseBatcher<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    /// Adds the step that loads a batch to a promise of its keys. It is called by the batch's first caller.
    @usableFromInline package typealias Loader = @Sendable (Promise<[Key]>) -> Promise<[Key: Value]>

    let window: Interval
    let loader: Loader
    @usableFromInline let problem: BadArgument?
    @usableFromInline let batching: Locked<Batching<Key, Work>>

    /// `window` is `nil` if it was negative.
    package init(maxSize: Int, span window: Interval?, concurrently limit: Int, loader: @escaping Loader) {
        problem =
            BadArgument("the batcher's maxSize", maxSize, atLeast: 1) ?? BadArgument(
                "the batcher's window", span: window)
            ?? BadArgument("the batcher's concurrently", limit, atLeast: 1)
        batching = Locked(Batching(maxSize: maxSize, concurrently: limit))
        self.window = window ?? .zero
        self.loader = loader
    }

    /// Gives a promise of the value for `key`, from the next batch.
    ///
    /// It rejects with the batch's error, or with ``PromiseError/MissingKey`` if the batch has no value for this key.
    /// Cancelling it affects this caller alone. A key that nobody wants any more is left out of a batch that has not
    /// gone, and a batch is cancelled when all its callers have left. With a `maxSize` or `concurrently` below 1 or a
    /// negative window, it rejects with ``PromiseError/badInput``.
    ///
    /// - Complexity: O(1), amortized.
    @inlinable
    public func run(_ key: Key, file: StaticString = #fileID, line: UInt = #line) -> Promise<Value> {
        let promise = Promise<Value>(origin: Origin(file: file, line: line))
        let caller = Recipient(settling: promise.box, priority: nil)
        do { caller.follow(try join(caller, for: key)) } catch { promise.box.resolve(throwing: error) }
        return promise
    }

    /// Ends the window of the batch that is filling, if there is one. It goes now, unless as many as may be are out.
    public func flush() {
        change { $0.endWindow(of: nil) }
    }

    /// Adds `caller` to the batch that is filling, or opens one.
    @inlinable
    package func join(_ caller: Recipient, for key: Key) throws -> any SharedWork {
        if let problem { throw problem.reported(at: caller.origin) }
        let (batch, isNew, isFull) = batching.withLock { $0.add(caller, for: key) { Work(of: self, for: caller) } }
        batch.raise(for: caller)
        if isNew { open(batch) }
        if isFull { change { _ in } }
        return batch
    }

    @usableFromInline
    func open(_ batch: Work) {
        Environment(load: batch.context).run(batch.prepare)
        change { $0.didPrepare(batch) }
    }

    /// Tells the machine of an event, and then sends each batch that is ready.
    @usableFromInline
    func change(_ event: (inout Batching<Key, Work>) -> Void) {
        var ready = batching.withLock { batching in
            event(&batching)
            return batching.takeReady()
        }
        while let batch = ready {
            batch.send()
            ready = batching.withLock { $0.takeReady() }
        }
    }
}
