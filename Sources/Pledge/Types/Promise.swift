/// A value that will arrive later, or an error.
///
/// ```swift
/// Promise { seal in api.loadUser(completion: seal.resolve) }
///     .then { api.posts(of: $0) }
///     .done { show($0) }
///     .catch { report($0) }
/// ```
///
/// A promise starts pending and settles once. It is safe to use from any thread. Its handlers start in the order they
/// were attached, each on the actor where it was written unless `on:` names another place.
@_fixed_layout
public final class Promise<T: Sendable>: CatchMixin {
    @usableFromInline let box: Box<T>

    /// Every box has exactly one promise, whose lifetime tells the box whether users can still reach it.
    @inlinable
    init(box: Box<T>) {
        self.box = box
    }

    deinit {
        Release.removeWay(nil, to: box)
    }

    @inlinable
    convenience init(origin: Origin) {
        self.init(box: Box(origin: origin))
    }

    @inlinable
    convenience init(settled outcome: Outcome<T>, origin: Origin) {
        self.init(origin: origin)
        _ = box.seal(outcome)
    }

    /// Makes a promise that `body` settles through its resolver. `body` runs at once; if it throws, that rejects.
    ///
    /// Reports about the chain name `file` and `line`.
    @inlinable
    public convenience init(
        file: StaticString = #fileID, line: UInt = #line, resolver body: (Resolver<T>) throws -> Void
    ) {
        self.init(origin: Origin(file: file, line: line))
        let resolver = Resolver(box: box)
        do { try body(resolver) } catch { resolver.reject(error) }
    }

    /// Makes a promise that is already rejected.
    @inlinable
    public convenience init(error: any Error, file: StaticString = #fileID, line: UInt = #line) {
        self.init(error: error, origin: Origin(file: file, line: line))
    }

    @inlinable
    convenience init(error: any Error, origin: Origin) {
        self.init(settled: .failure(Rejection(error, at: origin)), origin: origin)
    }

    /// Makes a promise that settles as `thenable` does, and is one more consumer of it.
    @inlinable
    public convenience init(_ thenable: some Thenable<T>, file: StaticString = #fileID, line: UInt = #line) {
        self.init(following: thenable.asPromise(), origin: Origin(.branch, file: file, line: line))
    }

    @inlinable
    convenience init(following source: Promise<T>, origin: Origin) {
        self.init(origin: origin)
        withExtendedLifetime(source) { box.begin(following: source.box) }
    }

    /// A promise that is already fulfilled.
    @inlinable
    public static func value(_ value: T, file: StaticString = #fileID, line: UInt = #line) -> Promise<T> {
        Promise(settled: .success(value), origin: Origin(file: file, line: line))
    }

    /// A promise that is already fulfilled. This form serves as a function, as in `items.map(Promise.value)`.
    @_disfavoredOverload
    public static func value(_ value: T) -> Promise<T> {
        .value(value, file: #fileID, line: #line)
    }

    /// A new promise that stays pending until it is cancelled. It is not reported, and its chain is freed once nobody
    /// can reach it.
    public static var never: Promise<T> {
        let promise = Promise(origin: Origin(.never, file: #fileID, line: #line))
        promise.box.begin(waitingFor: .never)
        return promise
    }

    /// A pending promise and the resolver that settles it.
    @inlinable
    public static func pending(
        file: StaticString = #fileID, line: UInt = #line
    ) -> (promise: Promise<T>, resolver: Resolver<T>) {
        let promise = Promise(origin: Origin(file: file, line: line))
        return (promise, Resolver(box: promise.box))
    }

    /// Calls `body` once with the result, on the thread that settles it, or at once if it has settled.
    ///
    /// This is a consumer that never leaves: the work is not cancelled when the other consumers do.
    @inlinable
    public func pipe(to body: @escaping @Sendable (Result<T, any Error>) -> Void) {
        observe(claims: true) { body($0.observe()) }
    }

    /// Calls `body` once with the result, as ``pipe(to:)`` does, but changes nothing: it is no consumer, and an error
    /// that it has seen still needs a `catch`. Use it for bookkeeping. Returns this same promise.
    @discardableResult
    @inlinable
    public func onSettled(_ body: @escaping @Sendable (Result<T, any Error>) -> Void) -> Promise<T> {
        observe(claims: false) { body($0.mapError { $0.error }) }
        return self
    }

    /// The result, or `nil` while pending. Reading a failure here counts as handling it.
    @inlinable
    public var result: Result<T, any Error>? { box.outcome?.observe() }

    /// The value, or `nil` unless fulfilled.
    @inlinable
    public var value: T? { box.value }

    /// Whether there is no result yet.
    public var isPending: Bool { !box.isSealed }

    /// This promise.
    @inlinable
    public func asPromise() -> Promise<T> { self }

    /// The box, for the other modules to wait for it.
    package var anyBox: AnyBox { box }

    /// Calls `body` with the outcome. Only an observer that `claims` counts as a consumer.
    @inlinable
    func observe(claims: Bool, _ body: @escaping @Sendable (Outcome<T>) -> Void) {
        withExtendedLifetime(self) { box.observe(claims: claims) { [box] in box.outcome.map(body) } }
    }
}

extension Promise where T == Void {
    /// Makes a promise that is already fulfilled.
    @inlinable
    public convenience init(file: StaticString = #fileID, line: UInt = #line) {
        self.init(settled: .success(()), origin: Origin(file: file, line: line))
    }

    /// A promise that is already fulfilled.
    public static var value: Promise<Void> { Promise() }
}

extension Promise: CustomStringConvertible {
    /// The promise's type and state.
    public var description: String {
        switch box.outcome {
        case nil: "Promise<\(T.self)>(pending)"
        case .success(let value): "Promise<\(T.self)>(fulfilled: \(value))"
        case .failure(let rejection): "Promise<\(T.self)>(rejected: \(rejection.error))"
        }
    }
}
