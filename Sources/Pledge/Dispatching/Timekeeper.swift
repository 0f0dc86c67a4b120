import Dispatch

/// The source of time and chance: the system's, or a virtual clock in a test.
package protocol Timekeeper: Sendable {
    /// The time since an arbitrary start.
    var now: Duration { get }

    /// The executor for async bodies, if they need a special one.
    var taskExecutor: (any TaskExecutor)? { get }

    /// Runs `work` after `delay`, which is from zero up to `Duration.forever`.
    /// - Returns: A function that stops the timer and frees `work`.
    func schedule(after delay: Duration, _ work: @escaping @Sendable () -> Void) -> @Sendable () -> Void

    /// A number in `0..<1`, for jitter.
    func randomFraction() -> Double

    /// Told when a handler is sent to its executor, so that virtual time can stand still until it has run.
    func workWillBegin()

    /// Balances `workWillBegin()`.
    func workDidEnd()
}

/// The timekeeper of the current environment.
var currentTimekeeper: any Timekeeper { Environment.current?.timekeeper ?? SystemTimekeeper() }

private struct SystemTimekeeper: Timekeeper {
    var now: Duration { .nanoseconds(DispatchTime.now().uptimeNanoseconds) }

    var taskExecutor: (any TaskExecutor)? { nil }

    func schedule(after delay: Duration, _ work: @escaping @Sendable () -> Void) -> @Sendable () -> Void {
        // A cancelled source frees its handler promptly, where a cancelled work item keeps it until the deadline.
        // Sound: dispatch sources are thread-safe, though Linux does not mark them so.
        nonisolated(unsafe) let timer = DispatchSource.makeTimerSource(queue: .global())
        // An unretained source never fires, so the handler holds it until it is cancelled.
        timer.setEventHandler {
            timer.cancel()
            work()
        }
        timer.schedule(deadline: .now() + delay.seconds)
        timer.activate()
        return { timer.cancel() }
    }

    func randomFraction() -> Double { .random(in: 0..<1) }

    func workWillBegin() {}

    func workDidEnd() {}
}
