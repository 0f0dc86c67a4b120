import Dispatch

/// One set of limits for work from any number of unrelated chains and tasks.
///
/// ```swift
/// let requests = PromiseQueue(limits: [.concurrently(16), .starts(1, per: .seconds(1)).perKey])
/// let image = requests.run(key: url.host) { download(url) }
/// ```
///
/// Jobs of one priority and key start in the order they came, so a width of 1 is a serial queue. They carry on if you
/// release it.
public final class PromiseQueue: Sendable {
    @usableFromInline package let core: QueueCore

    /// Makes a queue whose jobs start when all of `limits` allow it, and spend nothing while they wait.
    ///
    /// At most `maxWaiting` jobs may be in line. With a bad limit or a negative `maxWaiting`, every job rejects with
    /// ``PromiseError/badInput``.
    public init(limits: [Limit], maxWaiting: Int = .max, file: StaticString = #fileID, line: UInt = #line) {
        core = QueueCore(rules: limits.map(\.rule), maxWaiting: maxWaiting, name: "the queue made at \(file):\(line)")
    }

    /// Makes a queue that has at most `limit` jobs under way, and at most `maxWaiting` more in line.
    ///
    /// With a limit below 1 or a negative `maxWaiting`, every job rejects with ``PromiseError/badInput``.
    public convenience init(
        concurrently limit: Int, maxWaiting: Int = .max, file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(limits: [.concurrently(limit)], maxWaiting: maxWaiting, file: file, line: line)
    }

    /// Makes a queue that also starts at most `starts` jobs in any window of `period`. Both must be above zero.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        concurrently limit: Int, starts: Int, per period: Duration, maxWaiting: Int = .max,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(
            limits: [.concurrently(limit), .starts(starts, per: period)], maxWaiting: maxWaiting, file: file, line: line
        )
    }

    /// Makes a queue that also starts at most `starts` jobs in any window of `period`, on every system.
    @_disfavoredOverload
    public convenience init(
        concurrently limit: Int, starts: Int, per period: DispatchTimeInterval, maxWaiting: Int = .max,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(
            limits: [.concurrently(limit), .starts(starts, per: period)], maxWaiting: maxWaiting, file: file, line: line
        )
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
    /// `key` is for the limits that are ``Limit/perKey``, and `cost` for those on cost. A key that no limit uses, and a
    /// cost that is negative or could never fit, are ``PromiseError/badInput``.
    ///
    /// `priority` orders the line and nothing else. It is `.medium` unless given, or inside a shared load that load's.
    /// `id` is for ``setPriority(_:for:)``, and need not be unique.
    ///
    /// - Complexity: O(log *n*) in the number of keys that could start a job, also to cancel.
    @inlinable
    public func run<U: Thenable>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1,
        priority: TaskPriority? = nil, id: (any Hashable & Sendable)? = nil, file: StaticString = #fileID,
        line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
    ) -> Promise<U.T> {
        run(
            PromiseHandler(isolation: isolation, body), key: key, cost: cost, priority: priority, id: id, file: file,
            line: line)
    }

    /// Calls `body` when its turn comes, on `dispatcher`, or if that is `nil`, at once or on the thread that makes room.
    @inlinable
    public func run<U: Thenable>(
        key: (any Hashable & Sendable)? = nil, cost: Int = 1,
        priority: TaskPriority? = nil, id: (any Hashable & Sendable)? = nil, on dispatcher: (any Dispatcher)?,
        flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: @escaping @Sendable () throws -> U
    ) -> Promise<U.T> {
        run(
            PromiseHandler(on: dispatcher, flags: flags, body), key: key, cost: cost, priority: priority, id: id,
            file: file, line: line)
    }

    @inlinable
    func run<U: Thenable>(
        _ body: PromiseHandler<Void, U>, key: (any Hashable & Sendable)?, cost: Int, priority: TaskPriority?,
        id: (any Hashable & Sendable)?, file: StaticString, line: UInt
    ) -> Promise<U.T> {
        do {
            let (ticket, turn) = try core.enter(
                key: key, cost: cost, priority: priority?.rawValue, id: id, file: file, line: line)
            return ticket.run(body, after: turn, file: file, line: line)
        } catch {
            return Promise(error: error, file: file, line: line)
        }
    }

    /// Moves the waiting jobs that have `id` behind those that have `priority` already.
    ///
    /// - Complexity: That of `run`, for each job with that `id`.
    public func setPriority(_ priority: TaskPriority, for id: some Hashable & Sendable) {
        for ticket in core.waitingByID.tickets(with: AnyKey(id)) {
            core.limiter.change { $0.move(ticket) { _ in priority.rawValue } }
        }
    }

    /// Changes how many jobs may be under way in all. Those that are running carry on.
    ///
    /// A limit below 1 is reported, and changes nothing.
    public func setConcurrency(_ limit: Int, file: StaticString = #fileID, line: UInt = #line) {
        if let problem = BadArgument("the queue's concurrency", limit, atLeast: 1) {
            _ = problem.reported(at: Origin(file: file, line: line))
        } else {
            core.limiter.change { $0.width = limit }
        }
    }

    /// Starts no more jobs until ``resume()``. Those that have been let in carry on.
    public func pause() {
        core.limiter.change { $0.isPaused = true }
    }

    /// Starts jobs again, within the limits. One call undoes any number of pauses.
    public func resume() {
        core.limiter.change { $0.isPaused = false }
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

    override func endWait(refusal: Admission.Refusal?) { resolver.fulfill(()) }
}
