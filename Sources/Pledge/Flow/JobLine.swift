/// The jobs of a queue or a `LatestFlight`, promise jobs and async callers alike, and the limiter that lets them in.
@usableFromInline
package final class JobLine: Sendable {
    /// One job. Whoever has entered it calls `start` if its work begins, and `leave` exactly once.
    @usableFromInline
    package final class Job: Limiter.Waiter, @unchecked Sendable {  // Sound: its steps use it one after another.
        fileprivate let id: AnyHashable?

        /// Fulfilled when the job is let in, or `nil` if it was let in at once.
        fileprivate let gate: Box<Void>?
        fileprivate let owner: JobLine
        fileprivate var hasStarted: Bool = false

        /// The box that a promise job's closure has returned.
        @usableFromInline var work: AnyBox?

        fileprivate init(in owner: JobLine, priority: TaskPriority, id: AnyHashable?, gate: Box<Void>?) {
            self.owner = owner
            self.id = id
            self.gate = gate
            super.init(priority: priority)
        }

        override func endWait(isAdmitted: Bool) {
            owner.forget(self)
            // A job that joined a turn could start before one that was let in earlier.
            if owner.limiter.unstartedCount > 1 { gate?.countHandlersAway(by: 1) }
            gate?.settle(isAdmitted ? .success(()) : .failure(.cancellation))
        }

        /// The period of a rate counts from here, however long the job had to wait for its actor or queue.
        @usableFromInline
        package func start() {
            hasStarted = true
            owner.limiter.didStart()
        }

        /// Gives up the job's place in line, or its place among those that run.
        @Sendable package func leave() {
            if giveBack() { owner.limiter.admit() }
        }

        /// Leaves once `outcome`, which has settled, and the job's work have ended.
        @usableFromInline
        func leave(after outcome: AnyBox) {
            guard outcome.hasEnded else { return outcome.whenEnded { self.leave(after: outcome) } }
            // Work that is shared or shielded outlives a caller who cancels.
            if let work = work.take(), !work.hasEnded { return work.whenEnded(leave) }
            // This comes after the handlers that `outcome` has already, so a caller hears before the next job starts.
            if giveBack() { outcome.whenEnded(owner.limiter.admit) }
        }

        private func giveBack() -> Bool {
            if !hasStarted { owner.forget(self) }
            return owner.limiter.leave(self, hasStarted: hasStarted)
        }
    }

    let limiter: Limiter
    private let maxWaiting: Int
    private let isValid: Bool

    /// What every waiting job is waiting for. It has no hooks, so they can all share it.
    private let place: Producer

    /// The waiting jobs that have an id, each with its number, filed by hash value: an id's `hash` and `==` are the
    /// user's code, and must not run under a lock.
    private let jobsByID: Locked<(count: Int, jobs: [Int: [ObjectIdentifier: (number: Int, job: Job)]])> = Locked(
        (0, [:]))

    init(width: Int, starts: Int = .max, period: Interval? = nil, maxWaiting: Int = .max, awaited: String) {
        limiter = Limiter(places: width, starts: starts, per: period, maxWaiting: maxWaiting)
        place = Producer(Activity(name: awaited, queue: ObjectIdentifier(limiter)))
        isValid = width >= 1 && starts >= 1 && period != .zero && maxWaiting >= 0
        self.maxWaiting = maxWaiting
    }

    /// Gives a new job, and unless that is let in at once, a promise that is fulfilled when it is.
    @usableFromInline
    package func enter(priority: TaskPriority, id: (any Hashable & Sendable)?, file: StaticString, line: UInt) throws
        -> (job: Job, turn: Promise<Void>?)
    {
        guard isValid else { throw PromiseError.badInput }
        if limiter.enterNow() { return (Job(in: self, priority: priority, id: nil, gate: nil), nil) }

        let turn = Promise<Void>(origin: Origin(file: file, line: line))
        let job = Job(in: self, priority: priority, id: id.map { AnyHashable($0) }, gate: turn.box)
        turn.box.begin(waitingFor: .producer(place))
        remember(job)
        guard limiter.lineUp(job) else {
            forget(job)
            _ = turn.box.discard()
            throw PromiseQueue.FullError(
                description: "No more than \(maxWaiting) jobs may wait for \(place.activity.name ?? ""). "
                    + "Try later, or raise maxWaiting.")
        }
        limiter.admit()
        return (job, turn)
    }

    @inlinable
    func run<U: Thenable>(
        _ body: PromiseHandler<Void, U>, priority: TaskPriority, id: (any Hashable & Sendable)?, file: StaticString,
        line: UInt
    ) -> Promise<U.T> {
        let entry: (job: Job, turn: Promise<Void>?)
        do { entry = try enter(priority: priority, id: id, file: file, line: line) } catch {
            return Promise(error: error, file: file, line: line)
        }
        let job = entry.job
        let start: PromiseHandler<Void, Promise<U.T>> = body.wrapped { _, body in
            defer { job.start() }
            let work = try body(()).asPromise()
            job.work = work.box
            return work
        }
        let outcome = (entry.turn ?? openGate(file: file, line: line)).then(running: start, file: file, line: line)
        // The closure keeps the promise, so that a job which never settles is not freed while it has a place.
        if outcome.isPending {
            return outcome.ensure(on: nil, file: file, line: line) { job.leave(after: outcome.box) }
        }
        job.leave(after: outcome.box)
        return outcome
    }

    /// The gate of a job that was let in at once.
    @usableFromInline
    func openGate(file: StaticString, line: UInt) -> Promise<Void> {
        let gate = Promise<Void>(file: file, line: line)
        if limiter.unstartedCount > 1 { gate.box.forbidTurns() }
        return gate
    }

    // MARK: Ids

    func setPriority(_ priority: TaskPriority, for id: AnyHashable) {
        let hash = id.hashValue
        let entries = jobsByID.withLock { Array($0.jobs[hash, default: [:]].values) }
        for entry in entries.sorted(by: { $0.number < $1.number }) where entry.job.id == id {
            limiter.move(entry.job, to: priority)
        }
    }

    private func remember(_ job: Job) {
        guard let hash = job.id?.hashValue else { return }
        jobsByID.withLock { index in
            index.count += 1
            index.jobs[hash, default: [:]][ObjectIdentifier(job)] = (index.count, job)
        }
    }

    private func forget(_ job: Job) {
        guard let hash = job.id?.hashValue else { return }
        jobsByID.withLock { index in
            index.jobs[hash]?[ObjectIdentifier(job)] = nil
            if index.jobs[hash]?.isEmpty == true { index.jobs[hash] = nil }
            index.jobs.shrinkIfSparse()
        }
    }
}
