import Dispatch
import Pledge

/// The executor of an actor whose jobs a virtual clock cannot count, as those of any busy actor.
@available(macOS 15, *)
package final class QueueExecutor: SerialExecutor {
    package let queue = DispatchQueue(label: "actor")
    private let lag: DispatchTimeInterval
    private let count = Locked(0)

    /// Each job starts `lag` late, in real time.
    package init(lag: DispatchTimeInterval = .seconds(0)) {
        self.lag = lag
    }

    package var jobCount: Int { count.withLock { $0 } }

    package func enqueue(_ job: consuming ExecutorJob) {
        count.withLock { $0 += 1 }
        let job = UnownedJob(job)
        queue.asyncAfter(deadline: .now() + lag) { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
    }
}
