internal import CPledge

/// What a handler takes from the code that attached it: the environment, and the task-locals that are carried.
///
/// A context is a list, with a link for each carried value. In a program that has neither, it is `nil`.
@usableFromInline
package class Context: @unchecked Sendable {  // Sound: this class and its subclasses have only constants.
    /// Whether any context has been made. That spares other programs two task-local lookups a handler.
    @inline(__always) static var isInUse: Bool { pledge_load_acquiring(pledge_context_flag()) != 0 }

    /// Whether any task-local is carried. That spares other programs a lock a handler.
    @inline(__always) private static var carriesValues: Bool { pledge_load_acquiring(pledge_carry_flag()) != 0 }

    fileprivate static let carried: Locked<[any Carriable]> = Locked([])

    // These two of the environment's are here, where every handler can read them without a call.

    package final let job: Job?
    package final let timekeeper: (any Timekeeper)?

    init(job: Job?, timekeeper: (any Timekeeper)?) {
        self.job = job
        self.timekeeper = timekeeper
    }

    static func beginUse() {
        // Reading first keeps threads from fighting over the word.
        if !isInUse { pledge_store_releasing(pledge_context_flag(), 1) }
    }

    @inline(__always) static var current: Context? {
        guard isInUse else { return nil }
        return carriesValues ? captureValues() : Environment.active
    }

    private static func captureValues() -> Context? {
        carried.withLock { $0 }.reduce(Environment.active) { $1.capture(onto: $0) }
    }

    /// Runs `body` in `context`, whatever the context of the calling thread.
    @inline(__always)
    static func run<Output>(in context: Context?, _ body: () throws -> Output) rethrows -> Output {
        if context === Environment.active { return try body() }
        guard let context else { return try Environment.leave(body) }
        return try context.run(body)
    }

    var environment: Environment? { nil }

    /// Runs `body` in this context.
    @usableFromInline
    package func run<Output>(_ body: () throws -> Output) rethrows -> Output { try body() }
}

/// A closure, with the context of the code that gave it.
struct ContextualClosure: Sendable {
    private let context: Context? = .current
    private let body: @Sendable () -> Void

    init(_ body: @escaping @Sendable () -> Void) {
        self.body = body
    }

    @Sendable func call() {
        Context.run(in: context, body)
    }
}

/// A task-local of any type.
private protocol Carriable: AnyObject, Sendable {
    /// Adds its present value to `context`.
    func capture(onto context: Context?) -> Context
}

private final class Carrier<Value: Sendable>: Carriable {
    let local: TaskLocal<Value>

    init(_ local: TaskLocal<Value>) {
        self.local = local
    }

    func capture(onto context: Context?) -> Context { CarriedValue(of: local, rest: context) }
}

private final class CarriedValue<Value: Sendable>: Context, @unchecked Sendable {  // Sound: adds only constants.
    private let local: TaskLocal<Value>
    private let value: Value
    private let rest: Context?

    init(of local: TaskLocal<Value>, rest: Context?) {
        self.local = local
        self.rest = rest
        value = local.get()
        super.init(job: rest?.job, timekeeper: rest?.timekeeper)
    }

    override var environment: Environment? { rest?.environment }

    override func run<Output>(_ body: () throws -> Output) rethrows -> Output {
        try local.withValue(value) { try Context.run(in: rest, body) }
    }
}

extension PledgeConfiguration {
    /// Makes a task-local follow chains: it is read when a handler is attached, and bound while that handler runs.
    ///
    /// ```swift
    /// conf.carry(Request.$id)  // once, at start-up
    /// ```
    ///
    /// It applies to handlers that are attached afterwards. Carrying the same task-local again changes nothing.
    public func carry<Value>(_ local: TaskLocal<Value>) {
        let carrier = Carrier(local)
        Context.beginUse()
        pledge_store_releasing(pledge_carry_flag(), 1)
        Context.carried.withLock { carried in
            let isNew = !carried.contains { ($0 as? Carrier<Value>)?.local === local }
            if isNew { carried.append(carrier) }
        }
    }

    /// Gives a closure that calls `body` at once, with the carried values, the default dispatcher, the clock and the
    /// job that are current now. Use it for a callback that a handler does not run.
    public func carrying<Input, Output>(
        _ body: @escaping @Sendable (Input) -> Output
    ) -> @Sendable (Input) -> Output {
        { [context = Context.current] input in Context.run(in: context) { body(input) } }
    }
}
