/// All of a `PromiseQueue` that its jobs need, and keep after it has been released.
@usableFromInline
package final class QueueCore: Sendable {
    /// What a caller has said about its job.
    private struct Request {
        let key: AnyKey?
        let cost: Int
        let priority: LinePriority?
        let id: AnyKey?
    }

    let limiter: Limiter
    let waitingByID: TicketIndex = TicketIndex()

    /// Whether any limit depends on how jobs turn out.
    let heedsResults: Bool
    private let name: String
    private let maxWaiting: Int
    private let maxCost: Int
    private let hasKeys: Bool
    private let problem: BadArgument?

    /// What every job without a key is waiting for. It has no hooks, so they can all share it.
    private let place: Producer

    /// Counts from the last time that one of the queue's jobs put another in its line.
    private let reminder: Locked<Reminder?> = Locked(nil)

    init(rules: [Admission.Rule], maxWaiting: Int, name: String) {
        self.name = name
        self.maxWaiting = maxWaiting
        limiter = Limiter(rules: rules, maxWaiting: maxWaiting)
        heedsResults = rules.contains { $0.kind == .retryAfter || $0.kind == .breaker }
        maxCost = rules.filter { $0.kind == .cost }.map(\.amount).min() ?? .max
        hasKeys = rules.contains(where: \.isPerKey)
        problem =
            rules.lazy.compactMap(\.problem).first ?? BadArgument("the queue's maxWaiting", maxWaiting, atLeast: 0)
        place = QueueCore.place(called: "a place in \(name)", in: limiter, for: nil)
    }

    var kind: Job.Kind { .queue(ObjectIdentifier(limiter)) }

    var hasOthersUnstarted: Bool { limiter.read { $0.unstartedCount } > 1 }

    // MARK: Entering

    /// Begins a job that has no key and needs no ticket, if there is a place now. Its environment must go to `leave`.
    @usableFromInline
    package func beginNow(file: StaticString, line: UInt) -> Environment? {
        guard problem == nil, limiter.takePlace(starting: true) else { return nil }
        let outer = Environment.active
        return Environment(job: Job(kind, at: Origin(file: file, line: line), inside: outer?.job), inside: outer)
    }

    @usableFromInline
    package func leave(_ environment: Environment) {
        environment.job?.finish { [limiter] in if limiter.leave(nil, hasStarted: true) { limiter.admit() } }
    }

    /// Puts an async caller in line.
    @usableFromInline
    package func lineUpTask(
        key: (any Hashable & Sendable)?, cost: Int, priority: LinePriority?, id: (any Hashable & Sendable)?,
        file: StaticString, line: UInt
    ) throws -> Ticket {
        let request = Request(key: AnyKey.of(key), cost: cost, priority: priority, id: AnyKey.of(id))
        let origin = Origin(file: file, line: line)
        return try lineUp(request, at: origin, in: .active, gate: .task(Suspension(at: origin)))
    }

    /// Gives the ticket of a promise job, and a promise that is fulfilled when it is let in.
    @usableFromInline
    func enter(
        key: (any Hashable & Sendable)?, cost: Int, priority: LinePriority?, id: (any Hashable & Sendable)?,
        file: StaticString, line: UInt
    ) throws -> (ticket: Ticket, turn: Promise<Void>) {
        let request = Request(key: AnyKey.of(key), cost: cost, priority: priority, id: AnyKey.of(id))
        let origin = Origin(file: file, line: line)
        let environment = Environment.active
        if accepts(request), limiter.takePlace() {
            let turn = Promise<Void>(settled: .success(()), origin: origin)
            if hasOthersUnstarted { turn.box.forbidTurns() }
            return (QueueTicket(in: self, at: origin, inside: environment?.job, gate: .open), turn)
        }
        let turn = Promise<Void>(origin: origin)
        turn.box.begin(waitingFor: .work, inside: environment?.job)
        do { return (try lineUp(request, at: origin, in: environment, gate: .promise(turn.box)), turn) } catch {
            _ = turn.box.discard()
            throw error
        }
    }

    private func lineUp(_ request: Request, at origin: Origin, in environment: Environment?, gate: Ticket.Gate) throws
        -> Ticket
    {
        guard accepts(request) else { throw problem(with: request).reported(at: origin) }
        let load = request.priority == nil ? environment?.load : nil
        let key = request.key
        let ticket = QueueTicket(
            in: self, at: origin, inside: environment?.job, gate: gate,
            priority: request.priority ?? load?.priorityInLine ?? .standard, cost: request.cost,
            id: request.id)
        ticket.list(following: load)
        if let refusal = limiter.change({ $0.lineUp(ticket, key: key) }) {
            ticket.unlist()
            throw error(for: refusal) ?? CancellationError()
        }
        guard gate.isShut else { return ticket }
        gate.wait(
            for: .producer(key == nil ? place : QueueCore.place(called: place.activity.name, in: limiter, for: key)))
        if !ownJobs(around: ticket).isEmpty { restartReminder() }
        return ticket
    }

    // MARK: Saying why not

    @inline(__always)
    private func accepts(_ request: Request) -> Bool {
        problem == nil && (request.key == nil || hasKeys) && request.cost >= 0 && request.cost <= maxCost
    }

    private func problem(with request: Request) -> BadArgument {
        if let problem { return problem }
        if request.key != nil, !hasKeys { return BadArgument("the job has a key, but no limit of \(name) is perKey") }
        return BadArgument("cost", request.cost, atLeast: 0)
            ?? BadArgument("cost is \(request.cost), and \(name) allows at most \(maxCost)")
    }

    /// Gives `nil` for a cancellation.
    func error(for refusal: Admission.Refusal) -> (any Error)? {
        switch refusal {
        case .lineIsFull:
            PromiseQueue.FullError(
                description:
                    "No more than \(maxWaiting) jobs may wait for a place in \(name). Try later, or raise maxWaiting.")
        case .open(let end): PromiseQueue.OpenError(queue: name, timeLeft: end.time - end.clock.now)
        case .clockEnded: nil
        }
    }

    /// What traces show for a job with `key` that is in line. A width alone needs no remark.
    private static func place(called name: String?, in limiter: Limiter, for key: AnyKey?) -> Producer {
        var activity = Activity(name: name, cause: ObjectIdentifier(limiter))
        activity.remark = {
            let (isPaused, rule) = limiter.read { ($0.isPaused, $0.obstacle(for: key)) }
            guard let obstacle = isPaused ? "pause()" : limiter.isPlain ? nil : rule?.spelling else { return nil }
            return "held back by \(obstacle)" + (key.map { ", with the key \"\("\($0.base)".onOneLine)\"" } ?? "")
        }
        return Producer(activity)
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
        let (waiters, runningCount, needsJobToLeave) = limiter.read {
            ($0.waiters, $0.runningCount, !$0.isPaused && $0.waitsOnlyForJobs)
        }
        let tickets = waiters.compactMap { $0 as? Ticket }
        let nested = tickets.map { (origin: $0.origin, jobs: ownJobs(around: $0)) }.filter { !$0.jobs.isEmpty }
        let waitingJobs = Set(nested.flatMap(\.jobs).map(ObjectIdentifier.init))
        guard let first = nested.first else { return }
        // The jobs of other keys, or a rate, may only be hiding it for now.
        guard needsJobToLeave, waitingJobs.count >= runningCount else { return restartReminder() }
        LogEvent.queueStalled(file: first.origin.file, line: first.origin.line).send(nil)
    }
}
