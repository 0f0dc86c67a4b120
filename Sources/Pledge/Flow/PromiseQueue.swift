import Dispatch

/// One limit, and optionally one rate, for work from any number of unrelated chains and tasks.
///
/// ```swift
/// let requests = PromiseQueue(concurrently: 4, starts: 10, per: .seconds(1))
/// let image = requests.run { download(url) }
/// ```
///
/// Jobs of one priority start in the order they came, so a width of 1 is a serial queue. They carry on if you release it.
public final class PromiseQueue: Sendable {
    /// The error of a job that found `maxWaiting` others waiting.
    public struct FullError: Error, Hashable, CustomStringConvertible {
        /// What went wrong, and what to do.
        public let description: String
    }

    @usableFromInline package let core: QueueCore

    private init(
        _ limit: Int, _ starts: Int, _ period: Interval?, _ maxWaiting: Int, _ file: StaticString, _ line: UInt
    ) {
        core = QueueCore(
            width: limit, starts: starts, period: period, maxWaiting: maxWaiting,
            name: "the queue made at \(file):\(line)")
    }

    /// Makes a queue that has at most `limit` jobs under way, and at most `maxWaiting` more in line.
    ///
    /// With a limit below 1 or a negative `maxWaiting`, every job rejects with ``PromiseError/badInput``.
    public convenience init(
        concurrently limit: Int, maxWaiting: Int = .max, file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(limit, .max, nil, maxWaiting, file, line)
    }

    /// Makes a queue that also starts at most `starts` jobs in any window of `period`. Both must be above zero.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        concurrently limit: Int, starts: Int, per period: Duration, maxWaiting: Int = .max,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(limit, starts, Interval(period), maxWaiting, file, line)
    }

    /// Makes a queue that also starts at most `starts` jobs in any window of `period`, on every system.
    @_disfavoredOverload
    public convenience init(
        concurrently limit: Int, starts: Int, per period: DispatchTimeInterval, maxWaiting: Int = .max,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(limit, starts, Interval(period), maxWaiting, file, line)
    }

    deinit {
        // Nobody could resume it any more.
        resume()
    }

    /// Calls `body` when its turn comes, as a `then` handler, and gives a promise of its work's outcome.
    ///
    /// The job keeps its place until its work has ended, which includes the cleanup of whatever that has cancelled. A job
    /// that is cancelled while it waits never starts. If the line is full, the result is rejected at once with
    /// ``FullError``.
    ///
    /// `priority` orders the line and nothing else. It is `.medium` unless given, or inside a shared load that load's.
    /// `id` is for ``setPriority(_:for:)``, and need not be unique.
    ///
    /// - Complexity: O(1), also to cancel.
    @inlinable
    public func run<U: Thenable>(
        priority: TaskPriority? = nil, id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID,
        line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
    ) -> Promise<U.T> {
        run(PromiseHandler(isolation: isolation, body), priority: priority, id: id, file: file, line: line)
    }

    /// Calls `body` when its turn comes, on `dispatcher`, or if that is `nil`, at once or on the thread that makes room.
    @inlinable
    public func run<U: Thenable>(
        priority: TaskPriority? = nil, id: (any Hashable & Sendable)? = nil, on dispatcher: (any Dispatcher)?,
        flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: @escaping @Sendable () throws -> U
    ) -> Promise<U.T> {
        run(PromiseHandler(on: dispatcher, flags: flags, body), priority: priority, id: id, file: file, line: line)
    }

    @inlinable
    func run<U: Thenable>(
        _ body: PromiseHandler<Void, U>, priority: TaskPriority?, id: (any Hashable & Sendable)?, file: StaticString,
        line: UInt
    ) -> Promise<U.T> {
        do {
            let (ticket, turn) = try core.enter(priority: priority?.rawValue, id: id, file: file, line: line)
            return ticket.run(body, after: turn, file: file, line: line)
        } catch {
            return Promise(error: error, file: file, line: line)
        }
    }

    /// Moves the waiting jobs that have `id` behind those that have `priority` already.
    ///
    /// - Complexity: O(1) for each job with that `id`.
    public func setPriority(_ priority: TaskPriority, for id: some Hashable & Sendable) {
        core.setPriority(priority.rawValue, for: AnyHashable(id))
    }

    /// Starts no more jobs until ``resume()``. Those that have been let in carry on.
    public func pause() {
        core.limiter.setPaused(true)
    }

    /// Starts jobs again, within the limit and the rate. One call undoes any number of pauses.
    public func resume() {
        core.limiter.setPaused(false)
    }

    /// How many jobs are in line now.
    public var waitingCount: Int { core.limiter.read(\.waitingCount) }

    /// How many jobs have a place now.
    public var runningCount: Int { core.limiter.read(\.runningCount) }

    /// A guarantee that is fulfilled when no job waits or runs, which may be now.
    public func idle(file: StaticString = #fileID, line: UInt = #line) -> Guarantee<Void> {
        let (idle, resolver) = Promise<Void>.pending(file: file, line: line)
        let waiter = IdleWaiter(resolver)
        resolver.listens(for: "a queue to be idle")
        resolver.onCancel { [limiter = core.limiter] in limiter.stopNotifying(waiter) }
        core.limiter.notifyWhenIdle(waiter)
        return Guarantee(wrapping: idle)
    }
}

private final class IdleWaiter: Admission.Waiter, @unchecked Sendable {  // Sound: adds only a constant.
    private let resolver: Resolver<Void>

    init(_ resolver: Resolver<Void>) {
        self.resolver = resolver
    }

    override func endWait(isAdmitted: Bool) { resolver.fulfill(()) }
}
