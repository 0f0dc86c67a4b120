/// All of a `PromiseQueue` that its jobs need, and keep after it has been released.
@usableFromInline
package final class QueueCore: Sendable {
    /// A job's id. Hashing one of an unknown type is slow, so that is done once.
    private final class Identity {
        let id: AnyHashable
        let hash: Int

        init(_ id: any Hashable) {
            self.id = AnyHashable(id)
            hash = self.id.hashValue
        }
    }

    /// Sound: `following` is set before it is in line, and `hasLeftLine` before its task is woken.
    private final class QueueTicket: Ticket, @unchecked Sendable {
        let owner: QueueCore
        let id: Identity?

        /// The shared load at whose priority the job waits, if any.
        var following: (load: SharedLoad, follower: SharedLoad.Follower)?
        private var hasLeftLine: Bool = false

        init(
            in owner: QueueCore, at origin: Origin, inside caller: Job?, gate: Gate, priority: LinePriority,
            id: (any Hashable & Sendable)?
        ) {
            self.owner = owner
            self.id = id.map(Identity.init)
            super.init(owner.kind, at: origin, inside: caller, gate: gate, priority: priority)
        }

        override func endWait(isAdmitted: Bool) {
            owner.unlist(self)
            // An earlier job may be in its dispatcher's queue. By joining the present turn, this one would overtake it.
            if case .promise(let box) = gate, owner.hasOthersUnstarted { box.forbidTurns() }
            super.endWait(isAdmitted: isAdmitted)
        }

        /// If the ticket is no longer in line, it has been let in, and that ends the wait.
        override func callOff(_ suspension: Suspension) {
            guard owner.limiter.withdraw(self) else { return }
            hasLeftLine = true
            suspension.callOff()
        }

        /// The period of a rate counts from here, however long the job had to wait for its actor or queue.
        override func didStart() {
            owner.limiter.didStart()
        }

        override func giveBack(hasStarted: Bool) -> Job.Callback? {
            if !hasStarted { owner.unlist(self) }
            // One that has left the line by itself has no place, but may have left the queue idle.
            return hasLeftLine || owner.limiter.leave(self, hasStarted: hasStarted) ? owner.limiter.admit : nil
        }
    }

    let limiter: Limiter
    private let width: Int
    private let maxWaiting: Int
    private let problem: BadArgument?

    /// What every waiting job is waiting for. It has no hooks, so they can all share it.
    private let place: Producer

    /// The waiting jobs that have an id, by its hash, and each with its number.
    private let ticketsByID: Locked<(count: Int, tickets: [Int: [ObjectIdentifier: (Int, QueueTicket)]])> =
        Locked((0, [:]))

    /// Counts from the last time that one of the queue's jobs put another in its line.
    private let reminder: Locked<Reminder?> = Locked(nil)

    init(width: Int, starts: Int, period: Interval?, maxWaiting: Int, name: String) {
        limiter = Limiter(places: width, starts: starts, per: period, maxWaiting: maxWaiting)
        place = Producer(Activity(name: "a place in \(name)", cause: ObjectIdentifier(limiter)))
        problem =
            BadArgument("the queue's concurrently", width, atLeast: 1) ?? BadArgument(
                "the queue's starts", starts, atLeast: 1)
            ?? BadArgument("the queue's maxWaiting", maxWaiting, atLeast: 0)
            ?? (period == .zero ? BadArgument("the queue's period must be above zero") : nil)
        self.width = width
        self.maxWaiting = maxWaiting
    }

    private var kind: Job.Kind { .queue(ObjectIdentifier(limiter)) }

    private var hasOthersUnstarted: Bool { limiter.read { $0.unstartedCount } > 1 }

    // MARK: Entering

    /// Begins a job that needs no ticket, if there is a place now. Gives its environment, which must go to `leave`.
    @usableFromInline
    package func beginNow(file: StaticString, line: UInt) -> Environment? {
        guard problem == nil, limiter.enterNow(starting: true) else { return nil }
        let outer = Environment.active
        return Environment(job: Job(kind, at: Origin(file: file, line: line), inside: outer?.job), inside: outer)
    }

    @usableFromInline
    package func leave(_ environment: Environment) {
        environment.job?.finish { [limiter] in if limiter.leave(nil, hasStarted: true) { limiter.admit() } }
    }

    /// Puts an async caller in line.
    @usableFromInline
    package func lineUpTask(priority: LinePriority?, id: (any Hashable & Sendable)?, file: StaticString, line: UInt)
        throws -> Ticket
    {
        let origin = Origin(file: file, line: line)
        return try lineUp(at: origin, gate: .task(Suspension(at: origin)), priority: priority, id: id)
    }

    /// Gives the ticket of a promise job, and a promise that is fulfilled when it is let in.
    @usableFromInline
    func enter(priority: LinePriority?, id: (any Hashable & Sendable)?, file: StaticString, line: UInt) throws -> (
        ticket: Ticket, turn: Promise<Void>
    ) {
        let origin = Origin(file: file, line: line)
        if problem == nil, limiter.enterNow() {
            let turn = Promise<Void>(settled: .success(()), origin: origin)
            if hasOthersUnstarted { turn.box.forbidTurns() }
            return (
                QueueTicket(in: self, at: origin, inside: .current, gate: .open, priority: .standard, id: nil), turn
            )
        }
        let turn = Promise<Void>(origin: origin)
        turn.box.begin(waitingFor: .work)
        do { return (try lineUp(at: origin, gate: .promise(turn.box), priority: priority, id: id), turn) } catch {
            _ = turn.box.discard()
            throw error
        }
    }

    private func lineUp(at origin: Origin, gate: Ticket.Gate, priority: LinePriority?, id: (any Hashable & Sendable)?)
        throws -> Ticket
    {
        if let problem { throw problem.reported(at: origin) }
        let environment = Environment.active
        let load = priority == nil ? environment?.load : nil
        let ticket = QueueTicket(
            in: self, at: origin, inside: environment?.job, gate: gate,
            priority: priority ?? load?.priorityInLine ?? .standard, id: id)
        gate.wait(for: .producer(place))
        list(ticket, following: load)
        guard limiter.lineUp(ticket) else {
            unlist(ticket)
            if case .task(let suspension) = gate { suspension.callOff() }
            throw PromiseQueue.FullError(
                description: "No more than \(maxWaiting) jobs may wait for \(place.activity.name ?? ""). "
                    + "Try later, or raise maxWaiting.")
        }
        if !ownJobs(around: ticket).isEmpty { restartReminder() }
        return ticket
    }

    // MARK: Priorities

    func setPriority(_ priority: LinePriority, for id: AnyHashable) {
        let hash = id.hashValue
        let entries = ticketsByID.withLock { Array($0.tickets[hash, default: [:]].values) }
        for (_, ticket) in entries.sorted(by: { $0.0 < $1.0 }) where ticket.id?.id == id {
            limiter.move(ticket) { _ in priority }
        }
    }

    /// Lists a ticket that is about to wait wherever its priority may be changed from.
    private func list(_ ticket: QueueTicket, following load: SharedLoad?) {
        if let load {
            let follower = SharedLoad.Follower { [limiter, weak ticket] priority in
                if let ticket { limiter.move(ticket) { max($0, priority) } }
            }
            ticket.following = (load, follower)
            load.add(follower)
        }
        guard let hash = ticket.id?.hash else { return }
        ticketsByID.withLock { index in
            index.count += 1
            index.tickets[hash, default: [:]][ObjectIdentifier(ticket)] = (index.count, ticket)
        }
    }

    private func unlist(_ ticket: QueueTicket) {
        if let (load, follower) = ticket.following { load.remove(follower) }
        guard let hash = ticket.id?.hash else { return }
        ticketsByID.withLock { index in
            index.tickets[hash]?[ObjectIdentifier(ticket)] = nil
            if index.tickets[hash]?.isEmpty == true { index.tickets[hash] = nil }
            index.tickets.shrinkIfSparse()
        }
    }

    // MARK: A queue that stands

    /// The jobs that have a place in this queue, and that `ticket` was taken inside.
    private func ownJobs(around ticket: Ticket) -> [Job] {
        ticket.caller?.enclosing { $0 == kind } ?? []
    }

    private func restartReminder() {
        reminder.withLock { reminder in
            reminder?.restart()
            reminder = reminder ?? Reminder { [weak self] in self?.reportIfStanding() }
        }
    }

    /// No job has lined another up since the reminder began. So if each job has one in line now, it had all along.
    private func reportIfStanding() {
        let tickets = limiter.read(\.waiters).compactMap { $0 as? Ticket }
        let nested = tickets.map { (origin: $0.origin, jobs: ownJobs(around: $0)) }.filter { !$0.jobs.isEmpty }
        let waitingJobs = Set(nested.flatMap(\.jobs).map(ObjectIdentifier.init))
        guard waitingJobs.count >= width, let first = nested.first else { return }
        LogEvent.queueStalled(file: first.origin.file, line: first.origin.line).send(nil)
    }
}
