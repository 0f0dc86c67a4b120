import Dispatch

// `hang` needs a run loop. Where Foundation comes in parts, that is in the large one, so the function is in PledgeAdapters.
#if !canImport(FoundationEssentials)
    import Foundation

    /// Runs the current run loop until `thenable` settles, then returns its value or throws its error.
    ///
    /// In the synchronous top-level code of a command-line tool, this lets handlers run on the main queue while you wait.
    /// Inside a block on the main queue it cannot, and that is reported.
    @available(*, noasync, message: "use 'try await promise.async()' from PledgeAsync")
    @inlinable
    public func hang<U: Thenable>(_ thenable: U) throws -> U.T {
        try thenable.asPromise().hang { RunLoop.current.run(mode: .default, before: Date(timeIntervalSinceNow: $0)) }
    }
#endif

extension Promise {
    /// Calls `runLoop` with a number of seconds, again and again, until the promise settles. It returns false if the run
    /// loop had nothing to wait for.
    @usableFromInline
    package func hang(running runLoop: (Double) -> Bool) throws -> T {
        pipe { _ in }
        ThreadState.current.prepareToBlock()
        // A plain block, as a handler could be held up in the main actor's lane.
        var probe: Promise<Void>?
        if MainQueue.isCurrent, isPending {
            probe = Promise<Void> { seal in MainQueue.queue.async { seal.fulfill(()) } }
        }
        while true {
            if let result { return try result.get() }
            // A run loop without a source returns at once. A `Timer` would serve as one, but leaks on Linux.
            if !runLoop(0.005) { _ = DispatchSemaphore(value: 0).wait(timeout: .now() + 0.005) }
            if probe.take()?.isPending == true, isPending { LogEvent.hangInsideMainQueue.send(trace) }
        }
    }
}
