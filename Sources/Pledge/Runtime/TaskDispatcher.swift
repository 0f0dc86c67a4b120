/// Runs an async body on an actor, inside a task that is made together with the dispatcher.
///
/// Making a task is the only way to copy all task-locals. So the body sees those of the code that made the dispatcher,
/// and never those of the code that dispatches. The task sleeps while it has no work, and ends when the dispatcher is
/// freed.
package final class TaskDispatcher: Dispatcher {
    /// What the task holds. It does not hold the dispatcher, whose release is what ends the task.
    final class Worker: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
        fileprivate struct Body {
            let run: @Sendable (isolated (any Actor)?) async -> Void
        }

        fileprivate let lane: Lane

        /// Set by the work that the task runs, or before that is dispatched, and taken right after it.
        fileprivate var body: Body?

        // Guarded by the lock.
        private var hasWork: Bool = false
        private var isClosed: Bool = false
        private var sleeper: UnsafeContinuation<Void, Never>?

        fileprivate init(on actor: (any Actor)?) {
            lane = .of(actor)
        }

        @Sendable func serve(on isolation: isolated (any Actor)?) async {
            while await waitForWork(on: isolation) {
                lane.runFirst()
                await body.take()?.run(isolation)
                // Two bodies never share a job, which would shut others out of the actor.
                if locked({ hasWork }) { await Task.yield() }
            }
        }

        /// Returns false if there will be no more.
        private func waitForWork(on isolation: isolated (any Actor)?) async -> Bool {
            await withUnsafeContinuation(isolation: isolation) { continuation in
                let mustSleep = locked {
                    if hasWork || isClosed { return false }
                    sleeper = continuation
                    return true
                }
                if !mustSleep { continuation.resume() }
            }
            return locked {
                defer { hasWork = false }
                return hasWork
            }
        }

        fileprivate func wake(toClose: Bool) {
            let sleeper = locked {
                if toClose { isClosed = true } else { hasWork = true }
                return self.sleeper.take()
            }
            sleeper?.resume()
        }
    }

    private let worker: Worker
    package let task: Task<Void, Never>

    /// Makes a dispatcher whose task is like a `Task { }` written in its place.
    package init(forBodyOn actor: (any Actor)?) {
        let worker = Worker(on: actor)
        self.worker = worker
        // Only its promise cancels this task. That may be shielded or a cleanup, so no timeout around it is sure to.
        task =
            Environment.apartFromCaller?.run { startTask(on: actor, worker.serve) }
            ?? startTask(on: actor, worker.serve)
    }

    deinit {
        worker.wake(toClose: true)
    }

    package func dispatch(_ work: @escaping @Sendable () -> Void) {
        worker.lane.dispatch(work, in: self)
    }

    /// Has the task run `body` as soon as its current or next piece of work returns, with no suspension in between.
    ///
    /// Dispatch nothing more while `body` can still suspend: the actor's other handlers would wait for it.
    package func follow(with body: @escaping @Sendable (isolated (any Actor)?) async -> Void) {
        worker.body = Worker.Body(run: body)
    }

    /// Starts the body with no work before it. Virtual time stands still until it has begun.
    package func begin() {
        dispatch(virtualTimekeeper.counting {})
    }

    /// Cancels the task, which still runs what is dispatched to it.
    package func cancel() {
        task.cancel()
    }

    /// Tells the task that its entry is first in the lane.
    func wake() {
        worker.wake(toClose: false)
    }
}
