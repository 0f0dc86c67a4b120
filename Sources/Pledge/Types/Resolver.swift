/// The producer's end of a promise. The first call that settles it wins, and later ones are ignored.
///
/// A resolver that is released unused rejects its promise with ``PromiseError/abandoned``, and is reported.
public final class Resolver<T: Sendable>: Sendable {
    @usableFromInline let box: Box<T>
    @usableFromInline let reportsAbandonment: Bool

    @inlinable
    init(box: Box<T>, reportsAbandonment: Bool = true) {
        self.box = box
        self.reportsAbandonment = reportsAbandonment
    }

    deinit {
        // The walk that marked a box also rejects it.
        if box.isSealed || box.isMarked { return }
        if reportsAbandonment { conf.logHandler(.abandonedResolver(file: box.origin.file, line: box.origin.line)) }
        // Sealing releases the hooks, which may hold more resolvers, so it counts toward the drain's depth.
        Drain.run(.call { [box] in box.reject(.abandonment) })
    }

    /// Fulfils the promise with `value`.
    @inlinable
    public func fulfill(_ value: T) {
        Drain.run(from: box.seal(.success(value)))
    }

    /// Rejects the promise with `error`.
    public func reject(_ error: any Error) {
        Drain.run(from: box.reject(Rejection(error, from: box.origin)))
    }

    /// Fulfils or rejects the promise, as a result with a specific error type says.
    public func resolve<Failure: Error>(_ result: Result<T, Failure>) {
        resolve(result.mapError { $0 as any Error })
    }

    /// Fulfils or rejects the promise, as `result` says.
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
    /// to stop.
    public func onCancel(_ hook: @escaping @Sendable () -> Void) {
        box.addCancellationHook(hook)
    }
}

extension Resolver where T == Void {
    // swift-format-ignore: AlwaysUseLowerCamelCase
    /// Fulfils the promise. The underscore keeps `seal.fulfill` unambiguous as a callback.
    public func fulfill_() {
        fulfill(())
    }
}
