import Dispatch
import Pledge

// A task's cancellation handler runs under that task's lock, and resuming another task takes that one's. So the handlers
// here only mark: two cancelled tasks whose hooks settle each other's promises would otherwise deadlock.

extension Promise {
    /// Suspends until the promise settles, then returns its value or throws its error.
    ///
    /// The await is one more consumer. Cancelling the task throws `CancellationError` here, and cancels the work only if
    /// it has no other consumer. A promise that has settled gives its result even to a cancelled task.
    public func async(isolation: isolated (any Actor)? = #isolation) async throws -> T {
        let consumer = branch()
        if let result { return try result.get() }
        return try await withTaskCancellationHandler(
            operation: { try await consumer.nextResult(isolation: isolation).get() },
            onCancel: { consumer.cancel(on: .global()) },
            isolation: isolation)
    }
}

extension Guarantee {
    /// Suspends until the value arrives. Cancelling the task does not end the wait; `Promise(guarantee).async()` does.
    ///
    /// If the guarantee is abandoned, which is reported, this never returns.
    public func async(isolation: isolated (any Actor)? = #isolation) async -> T {
        if let value { return value }
        // A guarantee pipes nothing but its value.
        while true {
            if case .success(let value) = await nextResult(isolation: isolation) { return value }
        }
    }
}

extension Finalizer {
    /// Suspends until the chain has ended, however it does. Cancelling the task cancels the chain, and still waits for
    /// its cleanup.
    public func async(isolation: isolated (any Actor)? = #isolation) async {
        let (ended, signalEnd) = Guarantee<Void>.pending()
        let consumer = finally(on: nil) { signalEnd(()) }
        await withTaskCancellationHandler(
            operation: { await ended.async(isolation: isolation) }, onCancel: { consumer.cancel(on: .global()) },
            isolation: isolation)
    }
}

extension Thenable {
    fileprivate func nextResult(isolation: isolated (any Actor)?) async -> Result<T, any Error> {
        let handoff = Handoff<Result<T, any Error>>()
        // Unsafe only in name: `pipe` calls at most once, and a guarantee that never calls has been reported already.
        await withUnsafeContinuation(isolation: isolation) { continuation in
            pipe { result in
                handoff.put(result)
                continuation.resume()
            }
        }
        return handoff.take()
    }
}

/// Carries a result past a continuation. ThreadSanitizer cannot see the ordering that a continuation gives when it is
/// resumed before its task has suspended, and a lock shows it.
private final class Handoff<Value: Sendable>: Sendable {
    private let slot: Lock<Value?> = Lock(nil)

    func put(_ value: Value) {
        slot.withLock { $0 = value }
    }

    func take() -> Value {
        slot.withLock { $0! }
    }
}
