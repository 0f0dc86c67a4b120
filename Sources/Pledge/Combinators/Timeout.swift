extension Thenable {
    /// Gives a promise with the same outcome, or one that rejects with ``PromiseError/timedOut`` after `duration`.
    ///
    /// On a timeout the work is cancelled, unless it has other consumers. If the work ends first, or the result is
    /// cancelled, the timer is freed. Durations are treated as in `after`.
    public func timeout(_ duration: Duration) -> Promise<T> {
        let work = asPromise()
        guard work.isPending, duration < .forever else { return work.branch() }
        let deadline: Promise<T> = timer(duration, origin: work.box.origin) { $0.reject(PromiseError.timedOut) }
        return first(of: [work, deadline], losers: .cancel, origin: work.box.origin) { _ in true }
    }
}
