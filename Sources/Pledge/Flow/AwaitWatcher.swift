/// A virtual clock, which reports the awaits under it when nothing can happen.
package protocol AwaitWatcher: Timekeeper {
    /// Told that a task awaits a promise, until the result is called. `cancel` ends that wait, if anything can.
    func taskWillAwait(_ trace: @escaping @Sendable () -> PromiseTrace, cancel: (@Sendable () -> Void)?)
        -> @Sendable () -> Void
}

extension AwaitWatcher {
    /// Tells the clock and the current body that the task awaits a promise, until the result is called.
    package func beginAwait(_ trace: @escaping @Sendable () -> PromiseTrace, cancel: (@Sendable () -> Void)?)
        -> @Sendable () -> Void
    {
        let body = AsyncBody.current
        let didResume = taskWillAwait(trace, cancel: cancel)
        body?.countVisibleWaits(by: 1)
        return {
            body?.countVisibleWaits(by: -1)
            didResume()
        }
    }
}
