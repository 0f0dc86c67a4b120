import Pledge

/// An async closure that Pledge is running under a virtual clock. It holds the clock, except while it waits for something
/// that the clock can see: a promise, a sleep on the clock, or another such closure.
///
/// A wait counts only in the closure's own task and that task's children. A `Task {}` inherits task-locals as a child does,
/// but no executor preference, which tells the two apart.
@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
final class RunningClosure: Sendable {
    private struct State {
        /// The executors of its own tasks, and those of them that it keeps so that their addresses stay theirs.
        var executors: [UnownedTaskExecutor] = []
        var runners: [TaskRunner] = []
        var visibleWaits: Int = 0
        var releaseClock: (@Sendable () -> Void)?
    }

    @TaskLocal private static var innermost: RunningClosure?

    private let clock: VirtualTimekeeper

    /// `nil` once the closure has returned.
    private let state: Locked<State?>

    private init(under clock: VirtualTimekeeper, on executor: UnownedTaskExecutor?) {
        self.clock = clock
        state = Locked(State(executors: executor.map { [$0] } ?? []))
    }

    /// The closure that is waiting for the current task.
    static var own: RunningClosure? {
        guard let closure = innermost, let executor = currentExecutor else { return nil }
        return closure.state.withLock { $0?.executors.contains(executor) } == true ? closure : nil
    }

    private static var currentExecutor: UnownedTaskExecutor? { withUnsafeCurrentTask { $0?.unownedTaskExecutor } }

    static func run<Output>(
        under clock: VirtualTimekeeper, on isolation: isolated (any Actor)?,
        _ body: nonisolated(nonsending) () async throws -> Output
    ) async rethrows -> Output {
        let outer = own
        let closure = RunningClosure(under: clock, on: currentExecutor)
        // A task with no executor gets one of the clock's, which lets the clock count the closure's steps.
        let runner = currentExecutor == nil ? TaskRunner(clock.activity) : nil
        runner.map(closure.add)
        closure.countVisibleWaits(by: 0)
        outer?.countVisibleWaits(by: 1)
        defer {
            outer?.countVisibleWaits(by: -1)
            closure.end()
        }
        return try await $innermost.withValue(
            closure,
            operation: {
                guard let runner else {
                    // A closure runs on its function's actor only if it captures that.
                    _ = isolation
                    return try await body()
                }
                return try await withTaskExecutorPreference(runner, isolation: isolation) {
                    // The preference holds from the next suspension on. Until then, a child's wait could let the clock
                    // move while the closure has yet to start the next child. The clock waits for the main actor anyway.
                    if isolation !== MainActor.shared { await Task.yield() }
                    return try await body()
                }
            }, isolation: isolation)
    }

    /// Makes the task that `runner` serves one of the closure's own.
    func add(_ runner: TaskRunner) {
        state.withLock { state in
            state?.executors.append(runner.asUnownedTaskExecutor())
            state?.runners.append(runner)
        }
        clock.activity.touch()
    }

    func countVisibleWaits(by change: Int) {
        // The new hold is taken before the old one ends, so there is no gap.
        var hold: (@Sendable () -> Void)? = clock.hold(allowingAtLeast: .zero)
        let former = state.withLock { state in
            state?.visibleWaits += change
            let former = state?.releaseClock.take()
            if state?.visibleWaits == 0 { state?.releaseClock = hold.take() }
            return former
        }
        former?()
        hold?()
    }

    private func end() {
        // The caller's next steps are something that the clock should look out for.
        clock.activity.touch()
        state.replace(with: nil)?.releaseClock?()
    }
}
