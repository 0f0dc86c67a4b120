import Dispatch

/// Gathers the keys that callers ask for one by one, and loads them together.
///
/// ```swift
/// let users = PromiseBatcher<Int, User>(maxSize: 50, window: .milliseconds(10)) { ids in api.users(ids) }
/// let author = users.run(post.authorID)
/// ```
///
/// The keys that arrive within `window` of the first go in one call, each once, in the order they came. A full batch goes
/// at once. It keeps no values: put a ``PromiseCache`` in front for that. Batches carry on if you release it.
public final class PromiseBatcher<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    /// Adds the step that loads a batch to a promise of its keys. It is called by the batch's first caller.
    package typealias Load = @Sendable (Promise<[Key]>) -> Promise<[Key: Value]>

    /// One key that waits for its batch to go.
    private final class Request: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        let key: Key
        let resolver: Resolver<Value>

        init(_ key: Key, _ resolver: Resolver<Value>) {
            self.key = key
            self.resolver = resolver
        }
    }

    private final class Batch: @unchecked Sendable {  // Sound: the lock of `open` guards the variables.
        let keys: Resolver<[Key]>
        let values: Promise<[Key: Value]>
        var requests: Line<Request> = Line()
        var count: Int = 0
        var window: Alarm?

        init(keys: Resolver<[Key]>, values: Promise<[Key: Value]>) {
            self.keys = keys
            self.values = values
        }
    }

    private let maxSize: Int

    /// `nil` if it was negative.
    private let window: Interval?
    private let load: Load

    /// Lets the callers for one key share a request, until its batch goes.
    private let waiting: Flights<Key, Value> = Flights()
    private let open: Locked<Batch?> = Locked(nil)

    package init(maxSize: Int, span window: Interval?, load: @escaping Load) {
        self.maxSize = maxSize
        self.window = window
        self.load = load
    }

    /// Gives a promise of the value for `key`, from the next batch.
    ///
    /// It rejects with the batch's error, or with ``PromiseError/MissingKey`` if the batch has no value for this key.
    /// Cancelling it affects this caller alone. A key that nobody wants any more is left out of a batch that has not
    /// gone, and a batch is cancelled when all its callers have left. With a `maxSize` below 1 or a negative window,
    /// it rejects with ``PromiseError/badInput``.
    ///
    /// - Complexity: O(1), amortized.
    public func run(_ key: Key, file: StaticString = #fileID, line: UInt = #line) -> Promise<Value> {
        guard maxSize >= 1, let window else { return Promise(error: PromiseError.badInput, file: file, line: line) }
        var full: Batch?
        // A batch is opened inside a shared load, and so belongs to no caller's opening of a resource.
        let result = waiting.run(key, file: file, line: line) { _ in
            Promise(file: file, line: line) { seal in
                seal.listens(for: "the window of a batch")
                full = add(Request(key, seal), within: window, file: file, line: line)
            }
        }.result
        if let full { send(full) }
        return result
    }

    /// Adds `request` to the open batch, or opens one. Returns the batch if that has filled it.
    private func add(_ request: Request, within window: Interval, file: StaticString, line: UInt) -> Batch? {
        var spare: Batch?
        defer { spare?.values.cancel() }
        while true {
            let joined = open.withLock { open -> (batch: Batch, window: Alarm?, isFull: Bool)? in
                let isNew = open == nil
                guard let batch = open ?? spare.take() else { return nil }
                batch.requests.append(request)
                batch.count += 1
                open = batch.count < maxSize ? batch : nil
                return (batch, isNew ? batch.window : nil, open == nil)
            }
            guard let joined else {
                spare = makeBatch(within: window, file: file, line: line)
                continue
            }
            if joined.isFull { return joined.batch }
            if let alarm = joined.window, window < .forever {
                alarm.timekeeper.add(alarm)
                // Another thread may have sent the batch already, and found no alarm to remove.
                if open.withLock({ $0 !== joined.batch }) { alarm.timekeeper.remove(alarm) }
            }
            request.resolver.onCancel { [weak batch = joined.batch] in
                if let batch { self.remove(request, from: batch) }
            }
            return nil
        }
    }

    private func makeBatch(within window: Interval, file: StaticString, line: UInt) -> Batch {
        let (keys, resolver) = Promise<[Key]>.pending(file: file, line: line)
        resolver.listens(for: "the window of a batch")
        let batch = Batch(keys: resolver, values: load(keys))
        batch.window = Alarm(after: window, on: currentTimekeeper) { [weak batch] isDue in
            guard let batch, self.close(batch, if: { true }) else { return }
            // Only a virtual clock ends, with its test, and that cancels what is left.
            if !isDue { batch.values.cancel() }
            self.send(batch)
        }
        return batch
    }

    /// Makes a change to `batch` if it is still open, and closes it if the change says so.
    private func close(_ batch: Batch, if change: () -> Bool) -> Bool {
        open.withLock { open in
            guard open === batch, change() else { return false }
            open = nil
            return true
        }
    }

    private func remove(_ request: Request, from batch: Batch) {
        let isEmpty = close(batch) {
            batch.requests.remove(request)
            batch.count -= 1
            return batch.count == 0
        }
        if isEmpty { send(batch) }
    }

    /// Starts the load of a batch that this thread has closed, unless nobody wants it.
    private func send(_ batch: Batch) {
        if let alarm = batch.window { alarm.timekeeper.remove(alarm) }
        let requests = batch.requests.removeAll()
        for request in requests { waiting.set(nil, for: request.key) }
        // This claim keeps a caller who has left from cancelling the batch before the others have made theirs.
        let placeholder = batch.values.branch()
        for request in requests {
            let origin = request.resolver.box.origin
            let pick = PromiseHandler<[Key: Value], Value>(on: nil) { [key = request.key] values in
                guard let value = values[key] else { throw PromiseError.MissingKey(key: key) }
                return value
            }
            if let values = batch.values.branchIfPending() {
                request.resolver.adopt(values.map(at: origin, running: pick))
            } else {
                request.resolver.reject(PromiseError.cancelled)
            }
        }
        placeholder.cancel()
        var seen: Set<Key> = []
        let keys = requests.filter { !$0.resolver.isCancelled && seen.insert($0.key).inserted }.map(\.key)
        // The last caller's cancellation may still be on its way up, on another thread.
        if keys.isEmpty { batch.values.cancel() } else { batch.keys.fulfill(keys) }
    }
}
