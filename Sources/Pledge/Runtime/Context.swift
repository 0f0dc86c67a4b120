internal import CPledge

/// What a handler takes from the code that attached it: the environment, and the task-locals that are carried.
///
/// A context is a list, with a link for each carried value. In a program that has neither, it is `nil`.
package class Context: @unchecked Sendable {  // Sound: this class and its subclasses have only constants.
    /// Whether any context has been made. That spares other programs two task-local lookups a handler.
    @inline(__always) static var isInUse: Bool { pledge_load_acquiring(pledge_context_flag()) != 0 }

    /// The task-locals that are carried. Its published word is zero while there are none, which spares a handler the lock.
    fileprivate static let carried: Locked<[any Carriable]> = Locked([])

    static func beginUse() {
        pledge_store_releasing(pledge_context_flag(), 1)
    }

    @inline(__always) static var current: Context? { isInUse ? capture() : nil }

    private static func capture() -> Context? {
        guard carried.published != 0 else { return Environment.active }
        return carried.withLock { $0 }.reduce(Environment.active) { $1.capture(onto: $0) }
    }

    /// Runs `body` in `context`, whatever the context of the calling thread.
    @inline(__always)
    static func run<Output>(in context: Context?, _ body: () throws -> Output) rethrows -> Output {
        try isInUse ? enter(context, body) : body()
    }

    @inline(never)
    private static func enter<Output>(_ context: Context?, _ body: () throws -> Output) rethrows -> Output {
        try Environment.activate(context?.environment) {
            if let context { try context.bindingValues(body) } else { try body() }
        }
    }

    /// A closure that runs `body` in the present context.
    static func binding(_ body: @escaping @Sendable () -> Void) -> @Sendable () -> Void {
        guard isInUse else { return body }
        return { [context = current] in run(in: context, body) }
    }

    var environment: Environment? { nil }

    fileprivate func bindingValues<Output>(_ body: () throws -> Output) rethrows -> Output { try body() }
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
    }

    override var environment: Environment? { rest?.environment }

    override func bindingValues<Output>(_ body: () throws -> Output) rethrows -> Output {
        try local.withValue(value) { if let rest { try rest.bindingValues(body) } else { try body() } }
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
        Context.carried.published = 1
        Context.carried.withLock { carried in
            let isNew = !carried.contains { ($0 as? Carrier<Value>)?.local === local }
            if isNew { carried.append(carrier) }
        }
    }

    /// Gives a closure that calls `body` at once, with the carried values, the default dispatcher and the clock that
    /// are current now. Use it for a callback that a handler does not run.
    public func carrying<Input, Output>(
        _ body: @escaping @Sendable (Input) -> Output
    ) -> @Sendable (Input) -> Output {
        { [context = Context.current] input in Context.run(in: context) { body(input) } }
    }
}
