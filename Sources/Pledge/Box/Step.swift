/// The outcomes for which an operator calls its user's closure. The others pass through without a hop.
@usableFromInline
enum Trigger {
    /// A value. Skipped once the step is cancelled.
    case value

    /// An error that the policy covers. Skipped once the step is cancelled, since it could not undo that.
    case recovery(CatchPolicy)

    /// An error that the policy covers, which may be the step's own cancellation.
    case error(CatchPolicy)

    /// Anything.
    case always

    fileprivate var coversValues: Bool {
        switch self {
        case .value, .always: true
        case .recovery, .error: false
        }
    }

    fileprivate func covers(_ rejection: Rejection, isMarked: Bool) -> Bool {
        switch self {
        case .value: false
        case .recovery(let policy): !isMarked && policy.covers(rejection.error)
        case .error(let policy): policy.covers(rejection.error)
        case .always: true
        }
    }
}

/// The link behind every operator: it takes an outcome to the handler's executor, and has a body settle the next box.
@usableFromInline
final class Step: Link, @unchecked Sendable {  // Sound: adds only constants.
    /// Settles `target`, given a rejection or else the value of `source`. Returns what the seal returned.
    @usableFromInline
    typealias Body = @Sendable (_ source: AnyBox, _ rejection: Rejection?, _ target: AnyBox) throws -> Link?

    private let trigger: Trigger
    private let target: AnyBox
    private let executor: Executor
    private let environment: Environment? = .current
    private let body: Body

    /// Puts a step between `source` and `target`, a new box that nobody else has yet.
    @usableFromInline
    static func connect(_ source: AnyBox, to target: AnyBox, trigger: Trigger, executor: Executor, body: @escaping Body)
    {
        source.attach(Step(source, to: target, trigger: trigger, executor: executor, body: body), feeding: target)
    }

    private init(_ source: AnyBox, to target: AnyBox, trigger: Trigger, executor: Executor, body: @escaping Body) {
        self.trigger = trigger
        self.target = target
        self.executor = executor
        self.body = body
        super.init(source: source)
    }

    override func fire() -> Link? {
        source.isDiscarded ? target.discard() : run(hop: executor.hop)
    }

    /// Runs once on the settling thread and, if that takes `hop`, again on the executor: the mark is checked right
    /// before the user's closure is called.
    private func run(hop: (any Dispatcher)?) -> Link? {
        let isMarked = target.isMarked
        if isMarked { source.rejection?.excuse() }
        let rejection = isMarked ? .cancellation : source.rejection
        if let rejection, !trigger.covers(rejection, isMarked: isMarked) { return target.reject(rejection) }
        if let hop, rejection != nil || trigger.coversValues {
            hop.dispatch(for: environment) { Drain.run(from: self.run(hop: nil)) }
            return nil
        }
        do {
            return try Environment.run(in: environment) { try body(source, rejection, target) }
        } catch {
            return target.reject(Rejection(error, from: target.origin))
        }
    }
}
