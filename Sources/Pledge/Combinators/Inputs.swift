/// The promises that a combinator waits for, whatever the types of their values.
@usableFromInline
struct Inputs {
    @usableFromInline var promises: [AnyObject] = []
    @usableFromInline var boxes: [AnyBox] = []

    @inlinable
    init() {}

    /// Adds an input, and returns its box for reading the outcome later. Keeping the promise instead would make it seem
    /// to be in a user's hands.
    @inlinable
    mutating func add<U: Thenable>(_ thenable: U) -> Box<U.T> {
        let promise = thenable.asPromise()
        promises.append(promise)
        boxes.append(promise.box)
        return promise.box
    }

    /// A promise that waits until an input is decisive or all have settled, and then settles as `conclude` says.
    ///
    /// `conclude` is given the decisive input, or `nil` if there was none.
    func join<T>(
        losers: Losers, origin: Origin, until isDecisive: @escaping @Sendable (Outcome<Void>) -> Bool,
        conclude: @escaping @Sendable (_ decider: AnyBox?) -> Outcome<T>
    ) -> Promise<T> {
        let promise = Promise<T>(origin: origin)
        let join = Join(
            target: promise.box, count: boxes.count, cancelsLosers: losers == .cancel, isDecisive: isDecisive
        ) {
            [box = promise.box] decider in box.seal(conclude(decider).mapError { $0.renewed() })
        }
        withExtendedLifetime(promises) { join.start(with: boxes) }
        return promise
    }
}

extension Box {
    /// The outcome of an input that its join knows to have settled.
    @inlinable
    var settledOutcome: Outcome<Value> { outcome ?? .failure(.abandonment) }
}
