/// The end of a chain, which `catch` returns. Keep it to cancel the chain, or add `finally` to it.
public final class Finalizer: Sendable {
    @usableFromInline let promise: Promise<Void>

    @usableFromInline
    init(_ promise: Promise<Void>) {
        self.promise = promise
    }

    /// The box, for the other modules to wait for it.
    package var anyBox: AnyBox { promise.box }

    /// Cancels the chain, as ``Promise/cancel()`` does.
    public func cancel() {
        promise.cancel()
    }

    /// Cancels the chain, as ``Promise/cancel(on:)`` does.
    public func cancel(on dispatcher: (any Dispatcher)?) {
        promise.cancel(on: dispatcher)
    }

    /// Whether the chain has been cancelled, or ended in a cancellation that `catch` skipped.
    public var isCancelled: Bool { promise.isCancelled }
}
