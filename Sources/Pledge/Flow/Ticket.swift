/// One job's way through a queue or a `LatestFlight`: it waits at a gate, runs, and leaves exactly once.
@usableFromInline
package class Ticket: Admission.Waiter, @unchecked Sendable {  // Sound: its steps use it one after another.
    /// Where the job waits until it is let in.
    enum Gate {
        /// It has been let in at once.
        case open
        case promise(Box<Void>)
        case task(Suspension)

        var isShut: Bool {
            switch self {
            case .open: false
            case .promise(let box): !box.isSealed
            case .task(let suspension): !suspension.isSealed
            }
        }

        /// Tells traces what the job waits for.
        func wait(for cause: Upstream) {
            switch self {
            case .open: break
            case .promise(let box): _ = box.wait(for: cause)
            case .task(let suspension): suspension.wait(for: cause)
            }
        }
    }

    final let gate: Gate
    final let origin: Origin
    private let kind: Job.Kind

    /// The job that the caller was inside.
    final let caller: Job?

    /// `nil` until the closure is called.
    @exclusivity(unchecked) private var job: Job?

    /// For a promise job, the box that its closure has returned, and that of its caller.
    @usableFromInline @exclusivity(unchecked) final var work: AnyBox?
    @exclusivity(unchecked) private(set) final var outcome: AnyBox?

    /// Why a task may not begin, if that is no cancellation.
    private final var error: (any Error)?

    init(
        _ kind: Job.Kind, at origin: Origin, inside caller: Job?, gate: Gate, priority: LinePriority = .standard,
        cost: Int = 1
    ) {
        self.kind = kind
        self.origin = origin
        self.caller = caller
        self.gate = gate
        super.init(priority: priority, cost: cost)
    }

    // MARK: What each tool does its own way

    /// The task has been cancelled at its gate. This runs under that task's lock, so it must run no foreign code.
    func callOff(_ suspension: Suspension) {
        suspension.callOff()
    }

    /// The closure has begun.
    @usableFromInline
    package func didStart() {}

    /// The closure's result is in, and its caller has yet to hear.
    func didSettle(with error: (any Error)?, isCallerCancelled: Bool) {}

    /// Tells the tool that the job is over. Gives what lets the next one in, if there may be any.
    func giveBack(hasStarted: Bool) -> Job.Callback? { nil }

    // MARK: The way through

    final func letIn() {
        switch gate {
        case .open: break
        case .promise(let box): box.settle(.success(()))
        case .task(let suspension): suspension.wake()
        }
    }

    /// Fails the job with `error` before it has begun, or with `nil` cancels it.
    final func turnAway(with error: (any Error)?) {
        switch gate {
        case .open: break
        case .promise(let box): box.settle(.failure(error.map { Rejection($0, at: origin) } ?? .cancellation))
        case .task(let suspension):
            self.error = error
            suspension.callOff()
        }
    }

    /// Suspends until the job is let in. Throws if it must not begin.
    @usableFromInline
    package final nonisolated(nonsending) func waitForTurn() async throws {
        if case .task(let suspension) = gate {
            await suspension.untilOver { self.callOff(suspension) }
            if suspension.isCalledOff { throw error ?? CancellationError() }
        }
        try Task.checkCancellation()
    }

    /// Makes the job, and gives the environment that its closure must run in.
    @usableFromInline
    package final func beginJob() -> Environment {
        job = Job(kind, at: origin, inside: caller)
        return Environment(job: job)
    }

    /// The async face: gives what `body` gives, and tells the tool of that first.
    @inlinable @inline(__always)
    package final nonisolated(nonsending) func settling<Output>(
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async throws -> Output {
        do {
            let output = try await body()
            didReturn(throwing: nil)
            return output
        } catch {
            didReturn(throwing: error)
            throw error
        }
    }

    @usableFromInline
    final func didReturn(throwing error: (any Error)?) {
        didSettle(with: error, isCallerCancelled: Task.isCancelled)
    }

    /// Gives the place up: now if the job has not begun, and otherwise when it has ended.
    @usableFromInline
    package final func leave() {
        // Work that is shared or shielded outlives a caller who cancels.
        if let job { job.finish(after: work.take(), then: didEnd) } else { didEnd() }
    }

    /// Like `leave()`, for a promise job whose `outcome` has settled.
    @usableFromInline
    final func leave(after outcome: AnyBox) {
        self.outcome = outcome
        if job != nil { didSettle(with: outcome.rejection?.error, isCallerCancelled: false) }
        leave()
    }

    @Sendable private func didEnd() {
        let admit = giveBack(hasStarted: job != nil)
        let outcome = outcome.take()
        guard let admit else { return }
        // This comes after the handlers that `outcome` has already, so a caller hears before the next job starts.
        if let outcome { outcome.observe(claims: false, admit) } else { admit() }
    }

    /// The promise face: calls `body` once `turn`, the promise of the gate, is fulfilled.
    @inlinable
    final func run<U: Thenable>(
        _ body: PromiseHandler<Void, U>, after turn: Promise<Void>, file: StaticString, line: UInt
    ) -> Promise<U.T> {
        let start: PromiseHandler<Void, Promise<U.T>> = body.wrapped { _, body in
            defer { self.didStart() }
            let work = try self.beginJob().run { try body(()).asPromise() }
            self.work = work.box
            return work
        }
        // A step is never sealed while its handler runs, so the job cannot leave before `didStart()`.
        let outcome = turn.then(running: start, file: file, line: line)
        // The closure keeps the promise, so that a job which never settles is not freed while it has a place.
        if outcome.isPending {
            return outcome.ensure(on: nil, file: file, line: line) { self.leave(after: outcome.box) }
        }
        leave(after: outcome.box)
        return outcome
    }
}
