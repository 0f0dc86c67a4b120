/// The keys and callers of one batch. The lock of its batcher guards it.
@usableFromInline @_fixed_layout
class Batch<Key: Hashable>: Load, @unchecked Sendable {  // Sound: only `Batching` touches the variables.
    /// One key, and how many callers want it.
    @usableFromInline @_fixed_layout
    final class Request: LineMember, @unchecked Sendable {  // Sound: the batcher's lock guards the variable.
        @usableFromInline let key: Key
        @usableFromInline var callerCount: Int = 0

        @inlinable
        init(_ key: Key) {
            self.key = key
            super.init()
        }

        /// That of a caller. Sound: only `Batching.add` gives a caller one, and no caller is in two batches.
        @inlinable
        static func of(_ caller: Caller) -> Request {
            unsafeDowncast(caller.request!, to: Request.self)
        }
    }

    @usableFromInline final var requests: [Key: Request] = [:]
    private final var order: Line<LineMember> = Line()

    /// Whether its first caller has set up its load, and whether it is full or its window is over.
    fileprivate final var isPrepared: Bool = false
    @usableFromInline final var isDue: Bool = false
    fileprivate final var isOut: Bool = false

    /// The keys in the order they came. They do not change once the batch is out, so then this needs no lock.
    final var keys: [Key] {
        // Sound: nothing else is put in that line.
        order.members.map { unsafeDowncast($0, to: Request.self).key }
    }

    @usableFromInline
    final func append(_ request: LineMember) {
        order.append(request)
    }

    fileprivate final func forget(_ request: Request) {
        requests[request.key] = nil
        order.remove(request)
    }
}

/// Which keys go together, and when: the machine of a `PromiseBatcher`.
///
/// After any event, the caller sends each batch that `takeReady()` gives.
@usableFromInline @frozen
struct Batching<Key: Hashable, Work: Batch<Key>> {
    @usableFromInline let maxSize: Int

    /// How many more batches may be out.
    private var room: Int

    /// The batches that have not gone, the oldest first.
    private var waiting: Line<Work> = Line()

    /// The last of those, unless it is full.
    @usableFromInline var filling: Work?

    init(maxSize: Int, concurrently limit: Int) {
        self.maxSize = maxSize
        room = limit
    }

    /// Adds a caller to the batch that is filling. If that is new, the caller must set it up, and then call `didPrepare`.
    @inlinable
    mutating func add(_ caller: Caller, for key: Key, makeBatch: () -> Work) -> (batch: Work, isNew: Bool, isFull: Bool)
    {
        let isNew = filling == nil
        let batch = filling ?? open(makeBatch())
        // A batch that has not gone waits for no load, so this closes no ring.
        _ = batch.add(caller)
        let request = batch.requests[key] ?? Batch<Key>.Request(key)
        if request.callerCount == 0 {
            batch.requests[key] = request
            batch.append(request)
        }
        request.callerCount += 1
        caller.request = request
        if batch.requests.count >= maxSize {
            batch.isDue = true
            filling = nil
        }
        return (batch, isNew, filling == nil)
    }

    @usableFromInline
    mutating func open(_ batch: Work) -> Work {
        waiting.append(batch)
        filling = batch
        return batch
    }

    mutating func didPrepare(_ batch: Work) {
        batch.isPrepared = true
    }

    /// Ends the window of `batch`, or if that is `nil`, of the one that is filling. It fills on until it can go.
    mutating func endWindow(of batch: Work?) {
        (batch ?? filling)?.isDue = true
    }

    mutating func dismiss(_ caller: Caller, from batch: Work) -> Load.Dismissal {
        guard batch.remove(caller) else { return .tooLate }
        if !batch.isOut {
            let request = Batch<Key>.Request.of(caller)
            request.callerCount -= 1
            if request.callerCount == 0 { batch.forget(request) }
        }
        guard batch.countedCallers == 0 else { return .left }
        stopWaiting(batch)
        batch.cancel()
        return .deserted
    }

    mutating func takeReady() -> Work? {
        guard room > 0, let batch = waiting.first, batch.isDue, batch.isPrepared else { return nil }
        stopWaiting(batch)
        batch.isOut = true
        room -= 1
        return batch
    }

    /// Notes that the load of `batch` has returned, or will never begin, and gives its callers.
    mutating func finish(_ batch: Work) -> [Caller] {
        stopWaiting(batch)
        if batch.isOut { room += 1 }
        return batch.removeAll()
    }

    private mutating func stopWaiting(_ batch: Work) {
        if batch.isInLine { waiting.remove(batch) }
        if batch === filling { filling = nil }
    }
}
