/// Starts the jobs of a join as there are places for them. A job keeps its place until it has ended.
///
/// The pump is the only waiter of its limiter, and is either in line or filling, so jobs start one at a time, in order.
final class Pump: Admission.Waiter, @unchecked Sendable {  // Sound: one thread at a time uses the variable.
    /// Starts the next job and gives its box. Its promise goes in the argument, to be kept until the join has the job.
    typealias Next = (_ promise: inout AnyObject?) -> AnyBox?

    private let join: Join
    private let limiter: Limiter
    private let placement: Placement
    private let next: Next

    /// How many jobs are left, if that is known. Then the join need not wait for a place to learn that there are none.
    private var jobsLeft: Int?

    init(feeding join: Join, limit: Int, count: Int?, on placement: Placement, next: @escaping Next) {
        self.join = join
        self.placement = placement
        self.next = next
        limiter = Limiter(rules: [Admission.Rule(kind: .places, amount: limit)])
        jobsLeft = count
    }

    func start() {
        join.startGrowing { [self] job in
            // The pump and the limiter in whose line it stands keep each other alive.
            if let job { job.finish(then: freePlace) } else { limiter.withdraw(self) }
        }
        if takePlace() { endWait(refusal: nil) }
    }

    override func endWait(refusal: Admission.Refusal?) {
        guard placement.needsHop else { return fill() }
        if placement.takesTurns, placement.joinTurn({ self.fill() }) { return }
        join.setAway(true)
        placement.dispatch {
            self.join.setAway(false)
            self.placement.arrive(self.fill)
        }
    }

    /// Starts a job in the place that the pump has, and more for as long as there are places.
    private func fill() {
        let delivery = placement.run { () -> Delivery in
            while let started = join.makingInput(startJob) {
                if let delivery = started.delivery { return delivery }
                if started.wasLast { return join.complete() }
                guard takePlace() else { break }
            }
            return nil
        }
        Drain.run(from: delivery)
    }

    private func startJob() -> (delivery: Delivery, wasLast: Bool) {
        let job = Job(.limit, at: join.target.origin, inside: placement.job)
        var promise: AnyObject?
        guard let result = Environment(job: job).run({ next(&promise) }) else { return (nil, true) }
        jobsLeft? -= 1
        return (join.add(result, resultOf: job, releasing: &promise), jobsLeft == 0)
    }

    /// Takes a place and returns true, or else lines up for one.
    private func takePlace() -> Bool {
        if limiter.takePlace() { return true }
        _ = limiter.change { $0.lineUp(self) }
        if !join.wantsInputs { limiter.withdraw(self) }
        return false
    }

    @Sendable private func freePlace() {
        if limiter.leave(nil, hasStarted: false) { limiter.admit() }
    }
}
