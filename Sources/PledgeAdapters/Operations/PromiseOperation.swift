import Foundation
import Pledge

/// An operation that runs a closure, and finishes when the promise that it returns has settled.
///
/// ```swift
/// let upload = PromiseOperation { api.upload(photo) }
/// upload.addDependency(logIn)
/// queue.addOperation(upload)
/// upload.promise.done { show($0) }.catch { report($0) }
/// ```
///
/// Cancelling the operation cancels its promise, and the other way round. Either skips the closure, or cancels what it
/// returned. The operation keeps its place in the queue until that chain has run its cleanup.
public final class PromiseOperation<T: Sendable>: AsyncOperation, @unchecked Sendable {  // Sound: all are Sendable.
    /// The outcome of the work. It has settled by the time the operation is finished, so dependents can read it.
    ///
    /// If the operation is released without having been started or cancelled, this is abandoned, which is reported.
    public let promise: Promise<T>

    private let resolver: Resolver<T>
    private let origin: (file: StaticString, line: UInt)
    private let body: Locked<(@Sendable (Promise<Void>) -> (work: Promise<T>, job: Job))?>
    private let scope: CancellationScope = CancellationScope()

    /// Under virtual time, its place in the queue that made it.
    fileprivate let ticket: Locked<OperationBacklog.Ticket?> = Locked(nil)

    /// Makes an operation that calls `body` on its queue's thread. If `body` throws, that rejects ``promise``.
    public init<U: Thenable>(
        file: StaticString = #fileID, line: UInt = #line, _ body: @escaping @Sendable () throws -> U
    ) where U.T == T {
        (promise, resolver) = Promise<T>.pending(file: file, line: line)
        origin = (file, line)
        resolver.waits(for: "an operation that has not started")
        // Until it has started, there is nothing to stop.
        resolver.onCancel {}
        self.body = Locked(
            conf.carrying { [promise] start in
                let job = Job(.limit, at: Origin(file: file, line: line))
                let work = Environment(job: job).run {
                    start.then(on: nil, file: file, line: line) { () throws -> U in
                        let work = try body()
                        if work === promise { throw PromiseError.returnedSelf }
                        return work
                    }
                }
                return (work.named("operation", file: file, line: line), job)
            })
        super.init()
        // Not a hook, which would end with the adoption. As the first link it still runs before any user's handler.
        promise.onSettled { [weak self] _ in if self?.resolver.isCancelled == true { self?.cancel() } }
    }

    /// Calls the closure. The queue does this for you.
    public override func main() {
        guard let body = body.withLock({ $0.take() }) else { return finish() }
        let (outcome, relay) = Promise<T>.pending(file: origin.file, line: origin.line)
        relay.waits(for: "the closure of an operation")
        // Adopting lets a trace follow. The shield lets a cancelled promise reject ahead of the work's cleanup, and
        // `mapError` leaves the error to this promise's consumers, whoever else has seen it.
        // It comes first, so that a cancellation after the closure has started never has to wait for this thread.
        resolver.adopt(outcome.shielded().mapError(on: nil) { $0 })
        // The work is in the scope before the closure runs, so that a cancellation meanwhile holds the jobs around it.
        let (start, gate) = Promise<Void>.pending()
        let (work, job) = body(start)
        work.cancelled(with: scope)
        gate.fulfill(())
        relay.adopt(work)
        work.pipe { _ in job.finish { self.promise.onSettled { _ in self.finish() } } }
        ticket.withLock { $0 }?.advance(to: .running)
    }

    /// Cancels ``promise`` and the work. The promise rejects at once, even if the queue is busy or suspended.
    public override func cancel() {
        super.cancel()
        promise.cancel()
        scope.cancel()
        _ = body.withLock { $0.take() }
    }

    /// Ends the operation, and cancels the work if it is still under way. The operation does this for you.
    public override func finish() {
        guard isExecuting else { return }
        promise.cancel()
        resolver.reject(CancellationError())
        if promise.isPending {
            // Another thread has marked the promise, and its cancellation has yet to come back down.
            promise.onSettled { _ in self.finish() }
            return
        }
        ticket.withLock { $0.take() }?.advance(to: .finished)
        super.finish()
    }
}

extension OperationQueue {
    /// Runs `body` on this queue as a ``PromiseOperation``, and gives that operation's promise.
    ///
    /// ```swift
    /// uploads.addOperation(.promise) { api.upload(photo) }.done { show($0) }.catch { report($0) }
    /// ```
    ///
    /// The work counts toward `maxConcurrentOperationCount` until it has ended. Cancelling the promise cancels the
    /// operation, and `cancelAllOperations()` cancels the promise.
    public func addOperation<U: Thenable>(
        _: PromiseNamespace, file: StaticString = #fileID, line: UInt = #line,
        _ body: @escaping @Sendable () throws -> U
    ) -> Promise<U.T> {
        let operation = PromiseOperation(file: file, line: line, body)
        if let clock = virtualTimekeeper {
            let ticket = OperationBacklog.Ticket(in: self, holding: clock)
            operation.ticket.withLock { $0 = ticket }
        }
        addOperation(operation)
        return operation.promise
    }
}
