/// Feeds one box, its *target*, from several: the machinery of `when`, `race`, `timeout` and the limited `when`.
///
/// A join is *decided* when an input is decisive, when all have arrived, or at its deadline. The thread that decides it
/// seals the target. It is *closed* by whoever takes the inputs that are still pending, its *losers*: that thread, or a
/// walk that has marked the target.
///
/// The target does not end before the losers that are cancelled have. So it gets a remainder before it is sealed, and the
/// closer, and nobody else, adds the losers to that and closes it.
@usableFromInline
final class Join: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// Is told of each input that has an outcome, with its number, and says whether that decides the join.
    @usableFromInline
    typealias Judge = @Sendable (_ input: AnyBox, _ index: Int) -> Bool

    /// Seals the target, given the decisive input or `nil` if there was none.
    @usableFromInline
    typealias Conclusion = @Sendable (_ target: AnyBox, _ decider: AnyBox?) -> Delivery

    /// Is told of each input that has arrived without deciding the join, and is given `nil` when the join is over.
    typealias Listener = @Sendable (_ input: AnyBox?) -> Void

    /// The losers' links, which the closer has taken, and the remainder that it must add them to and then close.
    struct Leftovers {
        fileprivate(set) var links: [Link?] = []
        fileprivate var remainder: Remainder?
    }

    private enum Phase {
        /// The inputs that were given at the start are being claimed. The join is not decided before that.
        case attaching
        case growing, complete, decided, closed
    }

    final class Input: Link, @unchecked Sendable {  // Sound: the join's lock guards the variable.
        private let join: Join
        let index: Int
        @exclusivity(unchecked) fileprivate var hasArrived: Bool = false

        fileprivate init(_ source: AnyBox, at index: Int, of join: Join) {
            self.join = join
            self.index = index
            super.init(source: source, keepsOrder: false)
        }

        override var awaiter: AnyBox? { join.isUndecided ? join.target : nil }

        override func fire() -> Delivery {
            join.receive(self)
        }
    }

    let target: AnyBox
    private let cancelsLosers: Bool
    private let judge: Judge
    private let conclude: Conclusion

    @exclusivity(unchecked) private var phase: Phase = .attaching

    /// An element for each input so far, which has its link while it is pending.
    @exclusivity(unchecked) private var inputs: [Link?] = []
    @exclusivity(unchecked) private var inputCount: Int = 0
    @exclusivity(unchecked) private var pendingCount: Int = 0
    @exclusivity(unchecked) private var decider: AnyBox?
    @exclusivity(unchecked) private var hasDiscardedInput: Bool = false
    @exclusivity(unchecked) private var hasExpired: Bool = false

    // These two hold the join, which lets go of them when it is over. Only a join that grows has a listener.
    @exclusivity(unchecked) private var deadline: Alarm?
    @exclusivity(unchecked) private var listener: Listener?

    /// The target's remainder, which stays open until the losers have been added. A join that grows has one from the
    /// start, and any other once it has losers.
    @exclusivity(unchecked) private var remainder: Remainder?

    /// Makes a join for `target`, a new box.
    init(_ target: AnyBox, cancelsLosers: Bool, judge: @escaping Judge, conclude: @escaping Conclusion) {
        self.target = target
        self.cancelsLosers = cancelsLosers
        self.judge = judge
        self.conclude = conclude
    }

    /// The links of the first `limit` inputs, with `nil` for each that has arrived.
    func links(limit: Int) -> [Link?] {
        locked { Array(inputs.prefix(limit)) }
    }

    /// Whether the inputs can be reached even if the target cannot, because the join may yet cancel them.
    var keepsInputs: Bool { cancelsLosers || locked { listener != nil } }

    var wantsInputs: Bool { isUndecided && !target.isMarked }

    private var isUndecided: Bool { locked { phase != .decided && phase != .closed } }

    /// What traces say of the join.
    var wait: Snapshot.Wait {
        let (count, deadline) = locked { (listener == nil ? inputCount : nil, self.deadline) }
        return deadline.map { .timeout($0.timeLeft) } ?? .join(count: count)
    }

    // MARK: Inputs
    //
    // The caller keeps the inputs' promises alive while it adds them.

    /// Starts a join of `boxes`.
    func start(with boxes: [AnyBox]) {
        inputs.reserveCapacity(boxes.count)
        target.begin(waitingFor: .join(self))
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
        if !isUndecided { alarm.timekeeper.remove(alarm) }
    }

    /// Starts a join whose inputs come one by one. Whoever adds them keeps the remainder that this returns open
    /// meanwhile, so that the target does not end while an input is being made.
    func startGrowing(telling listener: @escaping Listener) -> Remainder {
        let remainder = Remainder()
        self.remainder = remainder
        self.listener = listener
        phase = .growing
        target.begin(waitingFor: .join(self))
        return remainder
    }

    /// Adds an input, and releases its promise as soon as the link holds it. Calls must not overlap.
    func add(_ box: AnyBox, releasing promise: inout AnyObject?) -> Delivery {
        let index = locked {
            inputs.append(nil)
            pendingCount += 1
            inputCount += 1
            return inputCount - 1
        }
        let link = Input(box, at: index, of: self)
        let isWaiting = withExtendedLifetime(promise) { link.lineUp() }
        promise = nil
        let isLate = locked {
            if phase != .closed, !link.hasArrived { inputs[index] = link }
            return phase == .closed
        }
        if isLate { leave { Leftovers(links: [link], remainder: reopenedRemainder) } }
        // Firing it here, where a drain might postpone that, lets a failure stop the very next start.
        return isWaiting ? nil : link.fire()
    }

    /// Notes that there will be no more inputs.
    func complete() -> Delivery {
        decide(after: { phase = .complete }) ? finishByVerdict() : nil
    }

    private var reopenedRemainder: Remainder? {
        locked { remainder }.flatMap { $0.reopen() ? $0 : nil }
    }

    // MARK: Deciding

    private func receive(_ link: Input) -> Delivery {
        let input = link.source
        let hasOutcome = input.isFulfilled || input.phase.isRejected
        // An input's failure is never reported as unhandled. If the join passes it on, that is a new rejection, which is.
        if hasOutcome { input.rejection?.excuse() }
        let isDecisive = hasOutcome && judge(input, link.index)
        // If another thread seals the target first, it takes this link as a loser, and waits for its end that way.
        target.inheritRemainder(of: input)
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
        listener?(input)
        return nil
    }

    /// Makes a change, unless the join is decided or closed, and returns whether that has decided it.
    @inline(__always)
    private func decide(after change: () -> Void) -> Bool {
        locked {
            if phase == .decided || phase == .closed { return false }
            change()
            let hasAll = phase == .complete && pendingCount == 0
            guard phase != .attaching, hasAll || hasExpired || decider != nil else { return false }
            phase = .decided
            if pendingCount > 0, remainder == nil { remainder = Remainder() }
            return true
        }
    }

    private func finishByVerdict() -> Delivery {
        finish { decider == nil && hasDiscardedInput ? target.discard() : conclude(target, decider) }
    }

    /// Seals the target, and then leaves the losers. Only the thread that has decided the join calls it.
    private func finish(_ seal: () -> Delivery) -> Delivery {
        let remainder = letGo()
        let delivery = seal()
        if remainder != nil { leave(close) }
        return delivery
    }

    /// Frees the timer and the listener, and hands the remainder to the target. Call it before sealing that.
    @discardableResult
    private func letGo() -> Remainder? {
        let (deadline, listener, remainder) = locked { (self.deadline.take(), self.listener.take(), self.remainder) }
        if let deadline { deadline.timekeeper.remove(deadline) }
        listener?(nil)
        if let remainder { target.outlast(remainder) }
        return remainder
    }

    // MARK: Losers

    /// Takes the losers, unless someone has already.
    func close() -> Leftovers {
        locked {
            if phase == .closed { return Leftovers() }
            phase = .closed
            if pendingCount > 0, remainder == nil { remainder = Remainder() }
            defer { inputs = [] }
            return Leftovers(links: inputs, remainder: remainder)
        }
    }

    /// The ending of a walk that has marked the target and given up the claims of `losers`.
    func endCancelled(leaving losers: Leftovers) -> Delivery {
        letGo()
        closeRemainder(with: losers)
        return target.reject(.cancellation)
    }

    /// The target is sealed or marked by now, so whether it was cancelled can no longer change.
    private func leave(_ take: () -> Leftovers) {
        guard !cancelsLosers, !target.isMarked else { return closeRemainder(with: Cancellation.leave(take)) }
        let losers = take()
        for case let link? in losers.links { link.withdraw() }
        closeRemainder(with: losers)
    }

    private func closeRemainder(with losers: Leftovers) {
        for case let link? in losers.links where link.source.isWindingDown { losers.remainder?.add(link.source) }
        losers.remainder?.close()
    }
}
