/// Starts the jobs of a join as there are places for them. A job keeps its place until it has ended.
///
/// The pump is the only waiter of its limiter, and is either in line or filling, so jobs start one at a time, in order.
final class Pump: Limiter.Waiter, @unchecked Sendable {  // Sound: one thread at a time uses the variables.
    /// Starts the next job and gives its box. Its promise goes in the argument, to be kept until the join has the job.
    typealias Next = (_ promise: inout AnyObject?) -> AnyBox?

    private let join: Join
    private let limiter: Limiter
    private let placement: Placement
    private let next: Next

    /// How many jobs are left, if that is known. Then the join need not wait for a place to learn that there are none.
    private var jobsLeft: Int?
    private var remainder: Remainder?

    init(feeding join: Join, limit: Int, count: Int?, on placement: Placement, next: @escaping Next) {
        self.join = join
        self.placement = placement
        self.next = next
        limiter = Limiter(places: limit)
        jobsLeft = count
    }

    func start() {
        remainder = join.startGrowing { [self] job in
            // The pump and the limiter in whose line it stands hold each other.
            guard let job else { return limiter.withdraw(self) }
            if job.hasEnded { freePlace() } else { job.whenEnded(freePlace) }
        }
        if takePlace() { endWait(isAdmitted: true) }
    }

    override func endWait(isAdmitted: Bool) {
        guard placement.needsHop else { return fill() }
        if placement.takesTurns, placement.joinTurn({ self.fill() }) { return }
        join.target.setQueued(true)
        placement.dispatch {
            self.join.target.setQueued(false)
            self.placement.arrive(self.fill)
        }
    }

    /// Starts a job in the place that the pump has, and more for as long as there are places.
    private func fill() {
        guard let remainder, remainder.reopen() else { return }
        let delivery = placement.run { () -> Delivery in
            while join.wantsInputs {
                var promise: AnyObject?
                guard let job = next(&promise) else { return join.complete() }
                if let delivery = join.add(job, releasing: &promise) { return delivery }
                jobsLeft? -= 1
                if jobsLeft == 0 { return join.complete() }
                guard takePlace() else { break }
            }
            return nil
        }
        remainder.close()
        Drain.run(from: delivery)
    }

    /// Takes a place and returns true, or else lines up for one.
    private func takePlace() -> Bool {
        if limiter.enterNow() { return true }
        _ = limiter.lineUp(self)
        if join.wantsInputs { limiter.admit() } else { limiter.withdraw(self) }
        return false
    }

    @Sendable private func freePlace() {
        if limiter.leave(nil, hasStarted: false) { limiter.admit() }
    }
}
