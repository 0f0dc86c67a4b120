/// The jobs of a queue or a `LatestFlight`, promise jobs and async callers alike, and the limiter that lets them in.
@usableFromInline
package final class JobLine: Sendable {
    /// One job's place, in line and then among those that run. Whoever has entered leaves exactly once.
    @usableFromInline
    package final class Ticket: Limiter.Waiter, @unchecked Sendable {  // Sound: its steps use it one after another.
        fileprivate let id: AnyHashable?

        /// Fulfilled when the ticket is let in, or `nil` if it was let in at once.
        fileprivate let gate: Box<Void>?
        fileprivate let owner: JobLine
        fileprivate let origin: Origin

        /// The job that the caller was inside.
        fileprivate let caller: Job? = .current
        private var job: Job?

        /// The box that a promise job's closure has returned.
        @usableFromInline var work: AnyBox?

        fileprivate init(
            in owner: JobLine, at origin: Origin, priority: TaskPriority, id: AnyHashable?, gate: Box<Void>?
        ) {
            self.owner = owner
            self.origin = origin
            self.id = id
            self.gate = gate
            super.init(priority: priority)
        }

        override func endWait(isAdmitted: Bool) {
            owner.forget(self)
            // A job that joined a turn could start before one that was let in earlier.
            if owner.limiter.unstartedCount > 1 { gate?.forbidTurns() }
            gate?.settle(isAdmitted ? .success(()) : .failure(.cancellation))
        }

        /// Makes the job, and gives the environment that its closure must run in. Call `didStart()` as well.
        @usableFromInline
        package func beginJob() -> Environment {
            job = Job(owner.kind, at: origin, inside: caller)
            return Environment(job: job)
        }

        /// The period of a rate counts from here, however long the job had to wait for its actor or queue.
        @usableFromInline
        package func didStart() {
            owner.limiter.didStart()
        }

        /// Gives up the ticket's place: now if its job has not begun, and otherwise when that has ended.
        @Sendable package func leave() {
            whenEnded { if self.giveBack() { self.owner.limiter.admit() } }
        }

        /// Like `leave()`, for a promise job whose `outcome` has settled.
        @usableFromInline
        func leave(after outcome: AnyBox) {
            // This comes after the handlers that `outcome` has already, so a caller hears before the next job starts.
            whenEnded { if self.giveBack() { outcome.observe(claims: false, self.owner.limiter.admit) } }
        }

        private func whenEnded(_ ending: @escaping Job.Ending) {
            // Work that is shared or shielded outlives a caller who cancels.
            if let job { job.finish(after: work.take(), then: ending) } else { ending() }
        }

        private func giveBack() -> Bool {
            if job == nil { owner.forget(self) }
            return owner.limiter.leave(self, hasStarted: job != nil)
        }
    }

    let limiter: Limiter
    private let width: Int
    private let maxWaiting: Int
    private let kind: Job.Kind
    private let isValid: Bool

    /// What every waiting job is waiting for. It has no hooks, so they can all share it.
    private let place: Producer

    /// The waiting jobs that have an id, each with its number, filed by hash value: an id's `hash` and `==` are the
    /// user's code, and must not run under a lock.
    private let jobsByID: Locked<(count: Int, jobs: [Int: [ObjectIdentifier: (number: Int, ticket: Ticket)]])> = Locked(
        (0, [:]))

    /// Counts from the last time that one of the queue's jobs put another in its line.
    private let reminder: Locked<Reminder?> = Locked(nil)

    init(
        width: Int, starts: Int = .max, period: Interval? = nil, maxWaiting: Int = .max, isQueue: Bool, awaited: String
    ) {
        limiter = Limiter(places: width, starts: starts, per: period, maxWaiting: maxWaiting)
        place = Producer(Activity(name: awaited, queue: ObjectIdentifier(limiter)))
        isValid = width >= 1 && starts >= 1 && period != .zero && maxWaiting >= 0
        kind = isQueue ? .queue(ObjectIdentifier(limiter)) : .limit
        self.width = width
        self.maxWaiting = maxWaiting
    }

    /// Gives a ticket, and unless that is let in at once, a promise that is fulfilled when it is.
    @usableFromInline
    package func enter(priority: TaskPriority, id: (any Hashable & Sendable)?, file: StaticString, line: UInt) throws
        -> (ticket: Ticket, turn: Promise<Void>?)
    {
        guard isValid else { throw PromiseError.badInput }
        let origin = Origin(file: file, line: line)
        if limiter.enterNow() { return (Ticket(in: self, at: origin, priority: priority, id: nil, gate: nil), nil) }

        let turn = Promise<Void>(origin: origin)
        let ticket = Ticket(in: self, at: origin, priority: priority, id: id.map { AnyHashable($0) }, gate: turn.box)
        turn.box.begin(waitingFor: .producer(place), inside: ticket.caller)
        remember(ticket)
        guard limiter.lineUp(ticket) else {
            forget(ticket)
            _ = turn.box.discard()
            throw PromiseQueue.FullError(
                description: "No more than \(maxWaiting) jobs may wait for \(place.activity.name ?? ""). "
                    + "Try later, or raise maxWaiting.")
        }
        limiter.admit()
        if !ownJobs(around: ticket).isEmpty { restartReminder() }
        return (ticket, turn)
    }

    @inlinable
    func run<U: Thenable>(
        _ body: PromiseHandler<Void, U>, priority: TaskPriority, id: (any Hashable & Sendable)?, file: StaticString,
        line: UInt
    ) -> Promise<U.T> {
        let entry: (ticket: Ticket, turn: Promise<Void>?)
        do { entry = try enter(priority: priority, id: id, file: file, line: line) } catch {
            return Promise(error: error, file: file, line: line)
        }
        let ticket = entry.ticket
        let start: PromiseHandler<Void, Promise<U.T>> = body.wrapped { _, body in
            defer { ticket.didStart() }
            let work = try ticket.beginJob().run { try body(()).asPromise() }
            ticket.work = work.box
            return work
        }
        let outcome = (entry.turn ?? openGate(file: file, line: line)).then(running: start, file: file, line: line)
        // The closure keeps the promise, so that a job which never settles is not freed while it has a place.
        if outcome.isPending {
            return outcome.ensure(on: nil, file: file, line: line) { ticket.leave(after: outcome.box) }
        }
        ticket.leave(after: outcome.box)
        return outcome
    }

    /// The gate of a job that was let in at once.
    @usableFromInline
    func openGate(file: StaticString, line: UInt) -> Promise<Void> {
        let gate = Promise<Void>(file: file, line: line)
        if limiter.unstartedCount > 1 { gate.box.forbidTurns() }
        return gate
    }

    // MARK: A queue that stands

    /// The jobs that have a place in this queue, and that `ticket` was taken inside.
    private func ownJobs(around ticket: Ticket) -> [Job] {
        guard kind.isQueue, let caller = ticket.caller else { return [] }
        return caller.enclosing { $0 == kind }
    }

    private func restartReminder() {
        reminder.withLock { reminder in
            reminder?.restart()
            reminder = reminder ?? Reminder { [weak self] in self?.reportIfStanding() }
        }
    }

    /// No job has lined another up since the reminder began. So if each job has one in line now, it had all along.
    private func reportIfStanding() {
        let tickets = limiter.waiters.compactMap { $0 as? Ticket }
        let nested = tickets.map { (origin: $0.origin, jobs: ownJobs(around: $0)) }.filter { !$0.jobs.isEmpty }
        guard Set(nested.flatMap(\.jobs).map(ObjectIdentifier.init)).count >= width, let first = nested.first else {
            return
        }
        LogEvent.queueStalled(file: first.origin.file, line: first.origin.line).send(nil)
    }

    // MARK: Ids

    func setPriority(_ priority: TaskPriority, for id: AnyHashable) {
        let hash = id.hashValue
        let entries = jobsByID.withLock { Array($0.jobs[hash, default: [:]].values) }
        for entry in entries.sorted(by: { $0.number < $1.number }) where entry.ticket.id == id {
            limiter.move(entry.ticket, to: priority)
        }
    }

    private func remember(_ ticket: Ticket) {
        guard let hash = ticket.id?.hashValue else { return }
        jobsByID.withLock { index in
            index.count += 1
            index.jobs[hash, default: [:]][ObjectIdentifier(ticket)] = (index.count, ticket)
        }
    }

    private func forget(_ ticket: Ticket) {
        guard let hash = ticket.id?.hashValue else { return }
        jobsByID.withLock { index in
            index.jobs[hash]?[ObjectIdentifier(ticket)] = nil
            if index.jobs[hash]?.isEmpty == true { index.jobs[hash] = nil }
            index.jobs.shrinkIfSparse()
        }
    }
}
