/// Feeds one box, its *target*, from several: the machinery of `when`, `race`, `timeout` and the limited `when`.
///
/// A join is *decided* when an input is decisive, when all have arrived, or at its deadline. The thread that decides it
/// seals the target. It is *closed* by whoever takes the inputs that are still pending, its *losers*: that thread, or a
/// walk that has marked the target.
///
/// The decider seals the target, cancels the losers, and then fires the target's links. Another thread may see the seal
/// first and finish the job, so the join holds that job until the losers do.
@usableFromInline
final class Join: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// Is told of each input that has an outcome, with its number, and says whether that decides the join.
    @usableFromInline
    typealias Judge = @Sendable (_ input: AnyBox, _ index: Int) -> Bool

    /// Seals the target, given the decisive input or `nil` if there was none.
    @usableFromInline
    typealias Conclusion = @Sendable (_ target: AnyBox, _ decider: AnyBox?) -> Delivery

    /// Is given the job of each input that has arrived without deciding the join, and `nil` when the join is over.
    typealias Listener = @Sendable (_ job: Job?) -> Void

    private enum Stage {
        /// The inputs that were given at the start are being claimed. The join is not decided before that.
        case attaching
        case growing, complete, decided, closed
    }

    final class Input: Link, @unchecked Sendable {  // Sound: the join's lock guards the variable.
        private let join: Join
        let index: Int

        /// In a join that grows, the job whose result the input is.
        fileprivate let job: Job?
        @exclusivity(unchecked) fileprivate var hasArrived: Bool = false

        fileprivate init(_ source: AnyBox, at index: Int, of join: Join, job: Job?) {
            self.join = join
            self.index = index
            self.job = job
            super.init(source: source, keepsOrder: false)
        }

        override var consumer: AnyBox? { join.target }

        override func fire() -> Delivery {
            join.receive(self)
        }
    }

    let target: AnyBox
    private let job: Job? = .current
    private let cancelsLosers: Bool
    private let judge: Judge
    private let conclude: Conclusion

    @exclusivity(unchecked) private var stage: Stage = .attaching

    /// An element for each input so far, which has its link while it is pending.
    @exclusivity(unchecked) private var inputs: [Link?] = []
    @exclusivity(unchecked) private var inputCount: Int = 0
    @exclusivity(unchecked) private var pendingCount: Int = 0
    @exclusivity(unchecked) private var decider: AnyBox?
    @exclusivity(unchecked) private var hasDiscardedInput: Bool = false
    @exclusivity(unchecked) private var hasExpired: Bool = false

    // These two keep the join alive, and it lets go of them when it is over. Only a join that grows has a listener.
    @exclusivity(unchecked) private var deadline: Alarm?
    @exclusivity(unchecked) private var listener: Listener?

    /// From the decision until the losers are marked. Only the thread that decides touches it.
    private var holdForLosers: Job.Hold?

    /// Whether a user's closure is making an input. If the join is over meanwhile, it holds its job until that has left.
    private var isMakingInput: Bool = false
    private var holdForLateInput: Job.Hold?

    /// Whether that closure is waiting for its dispatcher.
    private var isAway: Bool = false

    /// Makes a join for `target`, a new box.
    init(_ target: AnyBox, cancelsLosers: Bool, judge: @escaping Judge, conclude: @escaping Conclusion) {
        self.target = target
        self.cancelsLosers = cancelsLosers
        self.judge = judge
        self.conclude = conclude
    }

    var pendingInputs: [Link] { locked { inputs }.compactMap { $0 } }

    /// Whether the inputs can be reached even if the target cannot, because the join may yet cancel them.
    var keepsInputs: Bool { cancelsLosers || locked { listener != nil } }

    var wantsInputs: Bool { locked { isUndecided } && !target.isMarked }

    /// What traces may know of the join. One that grows has no count.
    var notes: (count: Int?, deadline: Alarm?, isAway: Bool) {
        locked { (listener == nil ? inputCount : nil, deadline, isAway) }
    }

    func setAway(_ isAway: Bool) {
        locked { self.isAway = isAway }
    }

    // Ask these two under the lock.

    private var isUndecided: Bool { stage != .decided && stage != .closed }

    private var hasLosers: Bool { pendingCount > 0 || isMakingInput }

    // MARK: Inputs
    //
    // The caller keeps the inputs' promises alive while it adds them.

    /// Starts a join of `boxes`.
    func start(with boxes: [AnyBox]) {
        inputs.reserveCapacity(boxes.count)
        target.begin(waitingFor: .join(self), inside: job)
        var none: AnyObject?
        for box in boxes { _ = add(box, releasing: &none) }
        Drain.run(from: complete())
    }

    /// Starts a join of `box` alone, which at the deadline is rejected with what `failure` gives.
    func start(with box: AnyBox, within interval: Interval, failure: @escaping @Sendable () -> Rejection) {
        let alarm = Alarm(after: interval, on: currentTimekeeper) { [self] isDue in
            // An alarm rings before it is due only when its test's virtual clock ends, which counts as a cancellation.
            guard decide(after: { hasExpired = true }) else { return }
            Drain.run(from: finish { target.reject(isDue ? failure() : .cancellation) })
        }
        deadline = alarm
        start(with: [box])
        alarm.timekeeper.add(alarm)
        if !locked({ isUndecided }) { alarm.timekeeper.remove(alarm) }
    }

    /// Starts a join whose inputs come one by one.
    func startGrowing(telling listener: @escaping Listener) {
        self.listener = listener
        stage = .growing
        target.begin(waitingFor: .join(self), inside: job)
    }

    /// Calls `body`, which may make an input and add it, unless the join wants no more. Calls must not overlap.
    func makingInput<Output>(_ body: () -> Output) -> Output? {
        let isWanted = locked {
            isMakingInput = isUndecided && !target.isMarked
            return isMakingInput
        }
        guard isWanted else { return nil }
        defer {
            let hold = locked {
                isMakingInput = false
                return holdForLateInput.take()
            }
            hold?.release()
        }
        return body()
    }

    /// Adds an input, and releases its promise as soon as the link keeps it. Calls must not overlap.
    func add(_ box: AnyBox, resultOf job: Job? = nil, releasing promise: inout AnyObject?) -> Delivery {
        let index = locked {
            inputs.append(nil)
            pendingCount += 1
            inputCount += 1
            return inputCount - 1
        }
        let link = Input(box, at: index, of: self, job: job)
        let isWaiting = withExtendedLifetime(promise) { link.lineUp() }
        promise = nil
        let isLate = locked {
            if stage == .closed {
                inputs = [link]
            } else if !link.hasArrived {
                inputs[index] = link
            }
            return stage == .closed
        }
        if isLate { leaveLosers() }
        // Firing it here, where a drain might postpone that, lets a failure stop the very next start.
        return isWaiting ? nil : link.fire()
    }

    /// Notes that there will be no more inputs.
    func complete() -> Delivery {
        decide(after: { stage = .complete }) ? finishByVerdict() : nil
    }

    // MARK: Deciding

    private func receive(_ link: Input) -> Delivery {
        let input = link.source
        let hasOutcome = input.isFulfilled || input.phase.isRejected
        // An input's failure is never reported as unhandled. If the join passes it on, that is a new rejection, which is.
        if hasOutcome { input.rejection?.excuse() }
        let isDecisive = hasOutcome && judge(input, link.index)
        var listener: Listener?
        let isDecided = decide {
            link.hasArrived = true
            inputs[link.index] = nil
            pendingCount -= 1
            listener = self.listener
            if !hasOutcome { hasDiscardedInput = true }
            if isDecisive, decider == nil { decider = input }
        }
        if isDecided { return finishByVerdict() }
        listener?(link.job)
        return nil
    }

    /// Makes a change, unless the join is decided or closed, and returns whether that has decided it.
    @inline(__always)
    private func decide(after change: () -> Void) -> Bool {
        locked {
            guard isUndecided else { return false }
            change()
            let hasAll = stage == .complete && pendingCount == 0
            guard stage != .attaching, hasAll || hasExpired || decider != nil else { return false }
            if hasLosers { holdForLosers = job?.hold(for: target.origin) }
            stopTakingInputs(as: .decided)
            return true
        }
    }

    private func stopTakingInputs(as next: Stage) {
        if isUndecided, isMakingInput { holdForLateInput = job?.hold(for: target.origin) }
        stage = next
    }

    private func finishByVerdict() -> Delivery {
        finish { decider == nil && hasDiscardedInput ? target.discard() : conclude(target, decider) }
    }

    /// Seals the target, and then leaves the losers. Only the thread that has decided the join calls it.
    private func finish(_ seal: () -> Delivery) -> Delivery {
        let hasLosers = letGo()
        let delivery = seal()
        if hasLosers { leaveLosers() }
        holdForLosers.take()?.release()
        return delivery
    }

    /// Frees the timer and the listener, and returns whether the join has losers.
    @discardableResult
    private func letGo() -> Bool {
        let (deadline, listener, hasLosers) = locked { (self.deadline.take(), self.listener.take(), self.hasLosers) }
        if let deadline { deadline.timekeeper.remove(deadline) }
        listener?(nil)
        return hasLosers
    }

    // MARK: Losers

    /// Takes the losers that nobody has taken yet, with `nil` for each input that has arrived.
    func close() -> [Link?] {
        locked {
            stopTakingInputs(as: .closed)
            defer { inputs = [] }
            return inputs
        }
    }

    /// The ending of a walk that has marked the target and given up the claims of the losers.
    func endCancelled() -> Delivery {
        letGo()
        return target.reject(.cancellation)
    }

    /// The target is sealed or marked by now, so whether it was cancelled can no longer change.
    private func leaveLosers() {
        if cancelsLosers || target.isMarked { return Cancellation.cancelLosers(of: self) }
        for case let link? in close() { link.withdraw() }
    }
}
