/// The outcomes for which an operator calls its user's closure. The others pass through without a hop.
enum Trigger {
    /// A value. Skipped once the step is cancelled.
    case value

    /// An error that the policy covers. Skipped once the step is cancelled, since it could not undo that.
    case recovery(CatchPolicy)

    /// An error that the policy covers, which may be the step's own cancellation.
    case error(CatchPolicy)

    /// Anything.
    case always

    fileprivate var isForValues: Bool {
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

/// How the body of a step settles its promise.
enum Next<Value: Sendable> {
    /// With this outcome.
    case settle(Outcome<Value>)

    /// As this promise does. Cancellation passes on to it.
    case adopt(Promise<Value>)

    /// As this promise does, waiting for it even if cancelled.
    case outwait(Promise<Value>)

    static func fulfill(_ value: Value) -> Next { .settle(.success(value)) }
}

/// The link behind every operator: it takes an outcome to the handler's executor, and settles a box with the answer.
final class Step<Input: Sendable, Output: Sendable>: Link, @unchecked Sendable {  // Sound: adds only constants.
    typealias Body = @Sendable (Outcome<Input>) throws -> Next<Output>

    private let trigger: Trigger
    private let input: Box<Input>
    private let target: Box<Output>
    private let executor: Executor
    private let environment: Environment? = .current
    private let body: Body

    init(from input: Box<Input>, to target: Box<Output>, trigger: Trigger, executor: Executor, body: @escaping Body) {
        self.input = input
        self.target = target
        self.trigger = trigger
        self.executor = executor
        self.body = body
        super.init(source: input)
    }

    override func fire() -> Link? {
        run(hop: executor.hop)
    }

    /// Runs once on the settling thread and, if that takes `hop`, again on the executor: the mark is checked right before
    /// the user's closure is called.
    private func run(hop: (any Dispatcher)?) -> Link? {
        let isMarked = target.isMarked
        if isMarked { input.outcome?.rejection?.excuse() }
        guard let outcome = isMarked ? .failure(.cancellation) : input.outcome else { return target.discard() }
        switch outcome {
        case .failure(let rejection) where !trigger.covers(rejection, isMarked: isMarked):
            return target.reject(rejection)
        case .success where !trigger.isForValues:
            return callBody(with: outcome)
        default:
            guard let hop else { return callBody(with: outcome) }
            hop.dispatch(for: environment) { Drain.run(from: self.run(hop: nil)) }
            return nil
        }
    }

    private func callBody(with outcome: Outcome<Input>) -> Link? {
        do {
            switch try Environment.run(in: environment, { try body(outcome) }) {
            case .settle(let outcome):
                return target.seal(outcome)
            case .adopt(let inner):
                return withExtendedLifetime(inner) { target.adopt(inner.box) }
            case .outwait(let inner):
                return withExtendedLifetime(inner) { target.outwait(inner.box) }
            }
        } catch {
            return target.reject(Rejection(error, from: target.origin))
        }
    }
}

extension Promise {
    /// Adds a step, and returns the promise that it settles.
    ///
    /// `body` runs on `executor` for the outcomes that `trigger` names. A value that it does not name is given to `body`
    /// on the settling thread, to be passed on without calling the user's closure.
    func step<U>(_ trigger: Trigger, on executor: Executor, _ body: @escaping Step<T, U>.Body) -> Promise<U> {
        let next = Promise<U>(origin: box.origin)
        attach(Step(from: box, to: next.box, trigger: trigger, executor: executor, body: body), feeding: next.box)
        return next
    }
}
