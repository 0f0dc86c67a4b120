/// Something that Pledge tells you through ``PledgeConfiguration/logHandler``. The description says what to do.
///
/// Later releases may add cases, so a `switch` needs a `default`.
#if hasAttribute(nonexhaustive)
    @nonexhaustive
#endif
public enum LogEvent: Sendable {
    /// A rejection was freed without anyone having looked at it. Carries the place where the error began.
    case unhandledRejection(any Error, file: String, line: UInt)

    /// A resolver was released without being used. Carries the place where it was made.
    case abandonedResolver(file: String, line: UInt)

    /// A consumer arrived at a promise that was cancelled because all its earlier consumers had left.
    /// Carries the place where that promise was made.
    case lateConsumer(file: String, line: UInt)

    /// A resolver with no cancellation hook was cancelled inside a job of a ``PromiseQueue``, which then let the next job
    /// in while that work may be going on. Carries the place where the resolver was made. Each place is reported once.
    case cancelledWithoutHook(file: String, line: UInt)

    /// A job has had its result for ten seconds, and has not ended. Carries the place of the job, and that of the cancelled
    /// promise which has not stopped.
    case jobHeld(file: String, line: UInt, holderFile: String, holderLine: UInt)

    /// For ten seconds, each job of a ``PromiseQueue`` has had a job of its own waiting for a place there. Carries the place
    /// of the first of those.
    case queueStalled(file: String, line: UInt)

    /// A call failed with ``PromiseError/badInput``. Carries what is wrong with which argument, and the place of the call.
    case badArgument(String, file: String, line: UInt)

    /// A cache's refresh failed while its callers were getting the old value. Carries the place of the call that began it.
    case refreshFailed(any Error, file: String, line: UInt)

    /// `wait()` is blocking the main queue.
    case waitOnMainThread

    /// `hang(_:)` was called from a block on the main queue, whose other blocks cannot run until it returns.
    case hangInsideMainQueue

    /// A chain that ends in `cauterize()` was rejected.
    case cauterized(any Error)

    /// A promise that was given a label with `log(_:)` has settled, this many seconds after that call.
    case settled(label: String, result: Result<any Sendable, any Error>, seconds: Double)

    /// Under the watch, a chain has waited too long for a resolver, a task, a ring, or a handler's queue or actor.
    case stalled(PromiseTrace)

    /// Under virtual time, a task has awaited the promise of this trace for a long while in which nothing happened.
    case virtualTimeStalled(PromiseTrace)
}

extension LogEvent: CustomStringConvertible {
    /// What happened, and what to do.
    public var description: String {
        switch self {
        case .unhandledRejection(let error, let file, let line):
            "A chain was rejected at \(file):\(line) and nobody looked. End it with catch. The error: \(error)"
        case .abandonedResolver(let file, let line):
            "The resolver made at \(file):\(line) was released without being used. "
                + "Resolve it on every path, or use Promise.never to stay pending on purpose."
        case .lateConsumer(let file, let line):
            "The promise from \(file):\(line) was cancelled when its last consumer left, and now has a new one. "
                + "To keep a promise for later consumers, store its shielded()."
        case .cancelledWithoutHook(let file, let line):
            "The resolver made at \(file):\(line) was cancelled in a queue's job, and has no hook. Its work may go on "
                + "beside the next job. Call onCancelRequest to keep the place until the callback comes, "
                + "or onCancel to free it at once."
        case .jobHeld(let file, let line, let holderFile, let holderLine):
            "The job from \(file):\(line) has had its result for \(Reminder.patience), but cannot end: the work from "
                + "\(holderFile):\(holderLine) was cancelled and has not stopped. "
                + "Have that work heed cancellation, or shield it to leave it behind. "
                + "If it is a guarantee that may never be fulfilled, make it a promise with onCancel."
        case .queueStalled(let file, let line):
            "A queue has stood for \(Reminder.patience): each of its jobs has one of its own in line, such as that from "
                + "\(file):\(line). If they wait for those, none can ever end. Use a second queue."
        case .badArgument(let problem, let file, let line):
            "The call at \(file):\(line) failed with badInput: \(problem)."
        case .refreshFailed(let error, let file, let line):
            "A cache could not refresh a value for \(file):\(line), and no caller was waiting to hear of it. "
                + "To log that yourself, catch and rethrow inside the load. The error: \(error)"
        case .waitOnMainThread:
            "wait() is blocking the main queue, and never returns if a handler needs that queue. "
                + "Use try await promise.async(), or hang(promise) in a command-line tool."
        case .hangInsideMainQueue:
            "hang(_:) was called from a block on the main queue, and never returns if a handler needs that queue. "
                + "Use try await promise.async(), or call hang from synchronous top-level code."
        case .cauterized(let error):
            "A cauterized chain was rejected. Use catch to handle the error: \(error)"
        case .settled(let label, .success(let value), let seconds):
            "\(label): fulfilled after \(seconds) seconds with \(value)"
        case .settled(let label, .failure(let error), let seconds):
            "\(label): \(error.isCancelled ? "cancelled" : "rejected") after \(seconds) seconds with \(error)"
        case .stalled(let trace):
            "A chain has stalled. \(LogEvent.remedy(forStallAt: trace.frames.last))\n\(trace)"
        case .virtualTimeStalled(let trace):
            "A test is waiting, and nothing under its virtual clock can happen. If the trace has a timer, advance the "
                + "clock, or use withVirtualTime(advancing: .automatically).\n\(trace)"
        }
    }

    private static func remedy(forStallAt cause: PromiseTrace.Frame?) -> String {
        switch cause?.kind {
        case "ring": "It waits for itself: have the handler return work that does not depend on its own result."
        case "handler": "Find what blocks or suspends its handler's queue or actor, such as a wait on the main thread."
        default: "See that the work in its last line ends on every path, or give it a timeout."
        }
    }
}

extension LogEvent {
    /// What `PromiseTrace.current` reads while a report is being handled.
    final class Subject {
        let trace: PromiseTrace?

        init(trace: PromiseTrace?) {
            self.trace = trace
        }
    }

    /// Gives the event to the log handler.
    package func send(_ trace: PromiseTrace?) {
        ThreadState.current.showing(Subject(trace: trace)) { conf.logHandler(self) }
    }

    /// The description, and the current trace unless the description has one.
    var report: String {
        let trace: PromiseTrace? =
            switch self {
            case .stalled, .virtualTimeStalled: nil
            default: .current
            }
        guard let trace, !trace.frames.isEmpty else { return description }
        return "\(description)\n\(trace)"
    }
}
