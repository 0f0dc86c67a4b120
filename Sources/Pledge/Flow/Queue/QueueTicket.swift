/// The ticket of a queue's job. Sound: `following` is set before it is in line.
final class QueueTicket: Ticket, @unchecked Sendable {
    private let owner: QueueCore
    let id: AnyKey?

    /// The shared load at whose priority the job waits, if any.
    private var following: (load: SharedLoad, follower: SharedLoad.Follower)?

    init(
        in owner: QueueCore, at origin: Origin, inside caller: Job?, gate: Gate, priority: LinePriority = .standard,
        cost: Int = 1, id: AnyKey? = nil
    ) {
        self.owner = owner
        self.id = id
        super.init(owner.kind, at: origin, inside: caller, gate: gate, priority: priority, cost: cost)
    }

    /// Lists a ticket that is about to wait wherever its priority may be changed from.
    func list(following load: SharedLoad?) {
        owner.waitingByID.add(self)
        guard let load else { return }
        let follower = SharedLoad.Follower { [limiter = owner.limiter, weak self] priority in
            if let self { limiter.change { $0.move(self) { max($0, priority) } } }
        }
        following = (load, follower)
        load.add(follower)
    }

    func unlist() {
        owner.waitingByID.remove(self)
        if let (load, follower) = following { load.remove(follower) }
    }

    override func endWait(refusal: Admission.Refusal?) {
        unlist()
        if let refusal { return turnAway(with: owner.error(for: refusal)) }
        // An earlier job may be in its dispatcher's queue. By joining the present turn, this one would overtake it.
        if case .promise(let box) = gate, owner.hasOthersUnstarted { box.forbidTurns() }
        letIn()
    }

    /// If the ticket is no longer in line, it has been let in or refused, and that ends the wait.
    override func callOff(_ suspension: Suspension) {
        if owner.limiter.withdraw(self) { suspension.callOff() }
    }

    /// Windows count from here, however long the job had to wait for its actor or queue.
    override func didStart() {
        owner.limiter.didStart(self)
    }

    override func didSettle(with error: (any Error)?, isCallerCancelled: Bool) {
        guard owner.heedsResults else { return }
        let isCancelled = isCallerCancelled || error?.isCancelled == true
        owner.limiter.didSettle(self, with: Admission.Feedback(error: error, isCancelled: isCancelled))
    }

    override func giveBack(hasStarted: Bool) -> Job.Callback? {
        if !hasStarted { unlist() }
        let waiter: QueueTicket? = if case .open = gate { nil } else { self }
        return owner.limiter.leave(waiter, hasStarted: hasStarted) ? owner.limiter.admit : nil
    }
}
