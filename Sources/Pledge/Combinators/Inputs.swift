/// The promises that a combinator waits for, whatever the types of their values.
@usableFromInline @frozen
struct Inputs {
    @usableFromInline var promises: [AnyObject] = []
    @usableFromInline var boxes: [AnyBox] = []

    @inlinable
    init(count: Int = 0) {
        promises.reserveCapacity(count)
        boxes.reserveCapacity(count)
    }

    /// Adds an input, and returns its box for reading the outcome later. Keeping the promise instead would make it seem
    /// to be in a user's hands.
    @inlinable
    mutating func add<U: Thenable>(_ thenable: U) -> Box<U.T> {
        let promise = thenable.asPromise()
        promises.append(promise)
        boxes.append(promise.box)
        return promise.box
    }

    /// A promise that waits until `judge` finds an input decisive or all have settled, and is then sealed by `conclude`.
    @inlinable
    func join<T>(
        losers: Losers, origin: Origin, judge: @escaping Join.Judge, conclude: @escaping Join.Conclusion
    ) -> Promise<T> {
        let promise = Promise<T>(origin: origin)
        start(promise.box, losers: losers, judge: judge, conclude: conclude)
        return promise
    }

    /// A promise of what `values` gives once every input has settled. If `failsFast`, a rejection ends it early.
    @inlinable
    func all<T>(
        failsFast: Bool, losers: Losers, origin: Origin, values: @escaping @Sendable () -> T
    ) -> Promise<T> {
        join(losers: losers, origin: origin) { input, _ in
            failsFast && !input.isFulfilled
        } conclude: { target, failure in
            if failure != nil { return target.settle(asWinner: failure) }
            // Sound: this is the box of the promise above.
            return unsafeDowncast(target, to: Box<T>.self).seal(.success(values()))
        }
    }

    @usableFromInline
    func start(_ target: AnyBox, losers: Losers, judge: @escaping Join.Judge, conclude: @escaping Join.Conclusion) {
        let join = Join(target, cancelsLosers: losers == .cancel, judge: judge, conclude: conclude)
        withExtendedLifetime(promises) { join.start(with: boxes) }
    }
}

extension Box {
    /// The value of an input that its join knows to be fulfilled.
    @inlinable var settledValue: Value { stored! }

    /// The result of an input that its join knows to have settled.
    @inlinable var settledResult: Result<Value, any Error> { outcome!.observe() }
}

extension AnyBox {
    /// Seals the box with the outcome of the input that decided its join, which if fulfilled has the same type. The join
    /// has excused a failure, so it is renewed.
    @usableFromInline
    final func settle(asWinner winner: AnyBox?) -> Delivery {
        if let winner, winner.isFulfilled { return fulfill(withValueOf: winner) }
        return reject(winner?.rejection?.renewed().entering(origin) ?? .cancellation)
    }
}
