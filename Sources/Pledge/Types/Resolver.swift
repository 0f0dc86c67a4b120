/// The producer's end of a promise. The first call that settles it wins, and later ones are ignored.
///
/// A resolver that is released unused rejects its promise with ``PromiseError/abandoned``, and is reported.
@_fixed_layout
public final class Resolver<T: Sendable>: Sendable {
    @usableFromInline let box: Box<T>

    /// Takes over a new box.
    @inlinable
    init(box: Box<T>) {
        self.box = box
        box.awaitResolver()
    }

    deinit {
        box.resolverDidEnd()
    }

    /// Whether the promise was cancelled before it could settle.
    public var isCancelled: Bool { box.isMarked }

    /// Fulfils the promise with `value`.
    @inlinable
    public func fulfill(_ value: T) {
        withExtendedLifetime(self) { box.settle(.success(value), byResolver: true) }
    }

    /// Rejects the promise with `error`. A `CancellationError` is a failure like any other, unless the promise has been
    /// cancelled; to end a chain quietly, give ``PromiseError/cancelled``.
    @inlinable
    public func reject(_ error: any Error) {
        withExtendedLifetime(self) { box.resolve(throwing: error) }
    }

    /// Has the promise settle as `work` does, as if a `then` handler had returned that.
    ///
    /// This counts as settling: later calls are ignored, and the cancellation hooks are released. From now on,
    /// cancelling the promise cancels `work`, unless that has other consumers; so does this call, if it comes too late.
    public func adopt(_ work: some Thenable<T>) {
        let work = work.asPromise()
        withExtendedLifetime((self, work)) {
            guard !box.resolve(adopting: work.box), isCancelled else { return }
            work.branch().cancel()
            work.box.rejection?.excuse()
        }
    }

    /// Fulfils or rejects the promise, as a result with a specific error type says.
    @inlinable
    public func resolve<Failure: Error>(_ result: Result<T, Failure>) {
        resolve(result.mapError { $0 as any Error })
    }

    /// Fulfils or rejects the promise, as `result` says.
    @inlinable
    public func resolve(_ result: Result<T, any Error>) {
        switch result {
        case .success(let value): fulfill(value)
        case .failure(let error): reject(error)
        }
    }

    /// Runs `hook` if the promise is cancelled, to stop the work.
    ///
    /// ```swift
    /// Promise { seal in
    ///     let request = api.load(completion: seal.resolve)
    ///     seal.onCancel { request.cancel() }
    /// }
    /// ```
    ///
    /// The hook runs at most once: inside `cancel()`, on the dispatcher of `cancel(on:)`, or now if the promise is
    /// already cancelled. It is released when the promise settles. The promise rejects without waiting for the work
    /// to stop. Like a handler, the hook has the carried task-locals of this call.
    public func onCancel(_ hook: @escaping @Sendable () -> Void) {
        box.addCancellationHook(ContextualClosure(hook), awaitingResolver: false)
    }

    /// Like ``onCancel(_:)``, for work that takes time to stop: the cancelled promise rejects only when you have settled
    /// or released this resolver. So an `ensure` after it never overlaps the work. Call this before you share the promise.
    public func onCancelRequest(_ hook: @escaping @Sendable () -> Void) {
        box.addCancellationHook(ContextualClosure(hook), awaitingResolver: true)
    }

    /// The box, for the other modules to reject it.
    package var anyBox: AnyBox { box }

    /// Tells traces what the promise is waiting for, as in `seal.waits(for: "a location fix")`.
    public func waits(for work: String) {
        box.editProducer { $0.activity = Activity(name: work) }
    }

    /// Like ``waits(for:)``, for an event that may never come. That is no stall, and if this resolver is released
    /// unused, the promise is rejected with ``PromiseError/abandoned`` and no report.
    public func listens(for event: String) {
        box.editProducer { $0.activity = Activity(name: event, isOptional: true) }
    }
}

extension Resolver where T == Void {
    // swift-format-ignore: AlwaysUseLowerCamelCase
    /// Fulfils the promise. The underscore keeps `seal.fulfill` unambiguous as a callback.
    @inlinable
    public func fulfill_() {
        fulfill(())
    }
}
