extension Thenable {
    /// Gives a promise that passes the value on `duration` after it arrives. A rejection passes on at once.
    ///
    /// Cancelling the result frees the timer. Durations are treated as in `after`.
    public func delay(_ duration: Duration) -> Promise<T> {
        let source = asPromise()
        return source.then(on: nil) { [origin = source.box.origin] value -> Promise<T> in
            timer(duration, origin: origin) { $0.fulfill(value) }
        }
    }
}

extension Guarantee {
    /// Gives a guarantee that passes the value on `duration` after it arrives.
    public func delay(_ duration: Duration) -> Guarantee<T> {
        Guarantee(shielding: promise.delay(duration))
    }
}
