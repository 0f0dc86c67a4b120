import Dispatch

/// Acquires a resource, uses it, and releases it exactly once, wherever a cancellation or a timeout lands.
///
/// ```swift
/// withResource(acquire: { database.connect() }, release: { $0.close() }) { connection in
///     connection.query("SELECT name FROM users")
/// }
/// ```
///
/// Each closure runs as a `then` handler does. The result settles only after the release, also if it is cancelled.
///
/// - Parameters:
///   - acquire: Gives the resource. Once it has been called, its work is not cancelled. If that fails, so does the
///     result, and there is nothing to release.
///   - release: Gives the resource up, after the work of `use` has ended or `use` has been skipped.
///   - file: The file for reports to name.
///   - line: The line for reports to name.
///   - isolation: The actor where the call is written.
///   - use: Starts the work that needs the resource. Cancelling the result cancels that work, or skips this closure.
/// - Returns: A promise of the outcome of that work.
public func withResource<Acquisition: Thenable, U: Thenable>(
    @_inheritActorContext acquire: @escaping @Sendable @isolated(any) () throws -> Acquisition,
    @_inheritActorContext release: @escaping @Sendable @isolated(any) (Acquisition.T) -> Guarantee<Void>,
    file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
    @_inheritActorContext _ use: @escaping @Sendable @isolated(any) (Acquisition.T) throws -> U
) -> Promise<U.T> {
    lend(
        PromiseHandler(isolation: isolation, acquire), to: PromiseHandler(isolation: isolation, use),
        PromiseHandler(stage: .return, isolation: isolation, release), file: file, line: line)
}

/// Acquires, uses and releases a resource on `dispatcher`, or if that is `nil`, at once and then on the settling threads.
public func withResource<Acquisition: Thenable, U: Thenable>(
    on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil,
    acquire: @escaping @Sendable () throws -> Acquisition,
    release: @escaping @Sendable (Acquisition.T) -> Guarantee<Void>, file: StaticString = #fileID, line: UInt = #line,
    _ use: @escaping @Sendable (Acquisition.T) throws -> U
) -> Promise<U.T> {
    lend(
        PromiseHandler(on: dispatcher, flags: flags, acquire), to: PromiseHandler(on: dispatcher, flags: flags, use),
        PromiseHandler(on: dispatcher, flags: flags, release), file: file, line: line)
}

private func lend<Acquisition: Thenable, U: Thenable>(
    _ acquire: PromiseHandler<Void, Acquisition>, to use: PromiseHandler<Acquisition.T, U>,
    _ release: PromiseHandler<Acquisition.T, Guarantee<Void>>, file: StaticString, line: UInt
) -> Promise<U.T> {
    // A cancelled chain leaves work that is shielded or shared, so the release waits for that itself. It keeps the boxes
    // and not their promises, which would keep a dropped chain from being freed.
    let acquisition = Locked<Box<Acquisition.T>?>(nil)
    let latestWork = Locked<AnyBox?>(nil)
    let opening = Opening()
    let job = Job(.scope, at: Origin(file: file, line: line))
    let acquiring: PromiseHandler<Void, Promise<Acquisition.T>> = acquire.wrapped { _, acquire in
        let acquired = try Environment(opening: opening).run { try acquire(()) }
        let opened = acquired.asPromise().ensure(on: nil, file: file, line: line) { opening.end() }
        let work = opened.shielded(file: file, line: line)
        _ = acquisition.replace(with: work.box)
        _ = latestWork.replace(with: work.box)
        return work
    }
    let using: PromiseHandler<Acquisition.T, Promise<U.T>> = use.wrapped { resource, use in
        let work = try Environment(job: job).run { try use(resource).asPromise() }
        _ = latestWork.replace(with: work.box)
        return work
    }
    let used = Promise(file: file, line: line).then(running: acquiring, file: file, line: line).then(
        running: using, file: file, line: line)
    // This chain does not follow from the result, so it also runs if that is dropped while the use is `never`.
    let ended = Guarantee<Void>(
        wrapping: Promise(file: file, line: line) { seal in
            seal.listens(for: "the end of a resource's use")
            used.box.observe(claims: false) { job.finish(after: latestWork.replace(with: nil)) { seal.fulfill(()) } }
        })
    let released = ended.then(on: nil, file: file, line: line) { () -> Guarantee<Void> in
        // An `acquire` that throws gives no promise to end the opening.
        opening.end()
        guard let resource = acquisition.replace(with: nil)?.value else { return Guarantee(file: file, line: line) }
        return Guarantee(
            wrapping: Promise.value(resource, file: file, line: line).then(running: release, file: file, line: line))
    }
    // An abandoned release has been reported, and must not hide the outcome of the use.
    return used.ensureThen(on: nil, file: file, line: line) {
        released.asPromise().recover(on: nil, file: file, line: line) { _ in }
    }
}
