/// The outcomes for which an operator calls its user's closure. The others pass through without a hop.
@usableFromInline
enum Trigger {
    /// A value. Skipped once the step is cancelled.
    case value

    /// An error that the policy covers. Skipped once the step is cancelled, since it could not undo that.
    case recovery(CatchPolicy)

    /// An error that the policy covers, which may be the step's own cancellation.
    case error(CatchPolicy)

    /// Anything, which the closure is shown.
    case result

    /// Anything, which the closure is not shown.
    case end

    @inline(__always)
    fileprivate func covers(_ rejection: Rejection?, isMarked: Bool) -> Bool {
        switch self {
        case .value: rejection == nil
        case .recovery(let policy): !isMarked && policy.covers(rejection)
        case .error(let policy): policy.covers(rejection)
        case .result, .end: true
        }
    }
}

extension CatchPolicy {
    @inline(__always)
    fileprivate func covers(_ rejection: Rejection?) -> Bool {
        guard let rejection else { return false }
        return self == .allErrors || !rejection.isCancellation
    }
}

/// A handler's closure, as a step keeps it.
@usableFromInline @frozen
struct Call<Input, Output>: Sendable {
    @usableFromInline let closure: @Sendable (Input) throws -> Output

    @inlinable
    init(_ closure: @escaping @Sendable (Input) throws -> Output) {
        self.closure = closure
    }

    @inlinable
    func callAsFunction(_ input: Input) throws -> Output {
        try closure(input)
    }
}

/// A `Call` whose types only the step's body knows.
@usableFromInline
typealias AnyCall = Call<Never, Never>

/// The link behind every operator: it takes an outcome to the handler's place, and has a body settle the next box.
@usableFromInline
final class Step: Link, @unchecked Sendable {  // Sound: adds only constants.
    /// Settles `target`, given a rejection or else the value of `source`. It is handed all that it needs, as a closure
    /// that captures anything costs an allocation.
    @usableFromInline
    typealias Body = @Sendable (_ source: AnyBox, Rejection?, _ target: AnyBox, AnyCall) throws -> Delivery

    private let trigger: Trigger
    private let target: AnyBox
    private let placement: Placement
    private let call: AnyCall
    private let body: Body

    /// Puts a step between `source` and `target`, a new box that nobody else has yet.
    @usableFromInline
    static func connect(
        _ source: AnyBox, to target: AnyBox, trigger: Trigger, placement: consuming Placement, call: consuming AnyCall,
        body: consuming @escaping Body
    ) {
        let step = Step(
            source, to: target, trigger: trigger, placement: consume placement, call: consume call, body: consume body)
        target.begin(waitingFor: .link(step), inside: step.placement.job)
        step.attach()
    }

    @inline(__always)
    private init(
        _ source: AnyBox, to target: AnyBox, trigger: Trigger, placement: consuming Placement, call: consuming AnyCall,
        body: consuming @escaping Body
    ) {
        let keepsOrder = placement.keepsOrder
        self.trigger = trigger
        self.target = target
        self.placement = placement
        self.call = call
        self.body = body
        super.init(source: source, keepsOrder: keepsOrder)
    }

    override var consumer: AnyBox? { target }

    override func fire() -> Delivery {
        run(mayHop: true)
    }

    /// Runs once on the settling thread and, if that takes a hop, again after it: the mark is checked right before the
    /// user's closure is called.
    @inline(__always)
    private func run(mayHop: Bool) -> Delivery {
        let isMarked = target.isMarked
        var rejection = source.rejection
        if isMarked {
            rejection?.excuse()
            rejection = .cancellation
        } else if source.phase == .discarded {
            return target.discard()
        }
        if !trigger.covers(rejection, isMarked: isMarked) {
            // The body passes a value on without calling the closure.
            if let rejection { return target.reject(rejection) }
        } else if mayHop, placement.needsHop || (placement.isEager && !source.allowsOvertaking) {
            // An eager handler may run here if this is its queue, but not ahead of one that is on its way there.
            hop()
            return nil
        }
        do {
            guard let rejection else { return try placement.run { try body(source, nil, target, call) } }
            return try placement.run {
                if case .end = trigger { return try body(source, rejection, target, call) }
                return try ThreadState.current.showing(rejection) { try body(source, rejection, target, call) }
            }
        } catch {
            return target.reject(Rejection(error, at: target.origin, handling: rejection))
        }
    }

    /// Has the handler run in the present turn, unless that would pass an earlier handler of its source, or else sends
    /// it to its dispatcher. Each closure holds just one object, and so needs no allocation.
    private func hop() {
        if placement.takesTurns, source.allowsOvertaking, placement.joinTurn({ self.resume() }) { return }
        source.setAway(true, self)
        placement.dispatch { self.arrive() }
    }

    private func arrive() {
        source.setAway(false, self)
        placement.arrive(resume)
    }

    private func resume() {
        Drain.run(from: run(mayHop: false))
    }
}
