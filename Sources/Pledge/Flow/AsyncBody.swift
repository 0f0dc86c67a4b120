/// An async closure that Pledge is running, as the awaits inside it see it.
///
/// It gathers their remainders, so that the body has not ended while work that it cancelled is still stopping. It notes
/// the cancellations that they meet, and tells them which promise they hold up. And it holds virtual time still, except
/// while it waits for something that the clock can see.
package final class AsyncBody: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    private static let storage: TaskLocal<AsyncBody?> = TaskLocal(wrappedValue: nil)

    /// The innermost body of the current task. A task that a body starts inherits it, and may outlive it.
    package static var current: AsyncBody? { storage.get() }

    /// A number that tells the current task from others. Its handle would too, but must not be kept.
    package static var currentTask: Int? { withUnsafeCurrentTask { $0?.hashValue } }

    /// The awaits of the promise that this body, or one around it, will settle.
    package let awaits: Awaits?

    /// Whether a timeout will cancel this body: its own, or that of one around it that has the same promise.
    package let hasDeadline: Bool

    /// Whether this body, or one around it that has the same promise, is out of reach of that promise's cancellation.
    package let isUncancellable: Bool

    /// Whether the body is a call inside the current one, which it leaves its remainder and its cancellation.
    private let isNested: Bool
    private let clock: (any Timekeeper)? = virtualTimekeeper

    /// The task that runs the body, if the promise of `awaits` is sure to wait for it.
    private var sureTask: Int?
    private var remainder: Remainder?
    private var visibleWaits: Int = 0
    private var releaseClock: (@Sendable () -> Void)?
    private var hasReturned: Bool = false

    /// Makes the outermost body of a promise. The current task must run it next.
    package init(settling awaits: Awaits) {
        self.awaits = awaits
        hasDeadline = false
        isUncancellable = false
        isNested = false
        sureTask = AsyncBody.currentTask
    }

    /// Makes a body that the current task must run next, inside the current one if there is any. Pass `isSure` if this
    /// task is a child of one that is sure to hold the promise up.
    package init(isSure: Bool = false, hasDeadline: Bool = false, isUncancellable: Bool = false) {
        let outer = AsyncBody.current
        awaits = outer?.awaits
        self.hasDeadline = hasDeadline || (!isUncancellable && outer?.hasDeadline == true)
        self.isUncancellable = isUncancellable || outer?.isUncancellable == true
        isNested = true
        if isSure || outer?.isSure == true { sureTask = AsyncBody.currentTask }
    }

    /// Whether the promise of `awaits` is sure to wait for the current task.
    package var isSure: Bool {
        awaits != nil && AsyncBody.currentTask == locked { sureTask }
    }

    /// Makes `task` the one that is sure to hold the promise up, and returns the one that was.
    @discardableResult
    package func move(to task: Int?) -> Int? {
        var other = task
        locked { swap(&sureTask, &other) }
        return other
    }

    /// Whether work that the body awaited was cancelled by someone else. A `CancellationError` does not say who asked.
    package var hasMetCancellation: Bool { published != 0 }

    /// Runs `body`, and then calls `finish` with what it has left stopping, if anything.
    package func run<Output>(
        on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output,
        then finish: (Remainder?) -> Void = { _ in }
    ) async rethrows -> Output {
        countVisibleWaits(by: 0)
        let outer = isNested && clock != nil ? AsyncBody.current : nil
        outer?.countVisibleWaits(by: 1)
        defer {
            outer?.countVisibleWaits(by: -1)
            close(then: finish)
        }
        do {
            return try await AsyncBody.storage.withValue(
                self,
                operation: {
                    // A closure keeps its function's isolation only if it captures that.
                    _ = isolation
                    return try await body()
                }, isolation: isolation)
        } catch {
            if isNested, hasMetCancellation, error is CancellationError { AsyncBody.current?.noteCancellation() }
            throw error
        }
    }

    /// Keeps the body from ending before `box` has.
    package func outlast(_ box: AnyBox) {
        guard !box.hasEnded else { return }
        let remainder = locked { () -> Remainder? in
            if self.remainder == nil, !hasReturned { self.remainder = Remainder() }
            return self.remainder
        }
        remainder?.add(box)
    }

    /// Notes that the current task is about to throw the cancellation of something that it awaited.
    package func noteCancellation() {
        if !Task.isCancelled { published = 1 }
    }

    /// Notes that the body has caught every cancellation that it has met.
    package func forgetCancellation() {
        published = 0
    }

    /// Notes that the body begins or ends a wait for something that a virtual clock can see.
    package func countVisibleWaits(by change: Int) {
        guard let clock else { return }
        // The new hold is taken before the old one ends, so there is no gap.
        var hold: (@Sendable () -> Void)? = clock.hold(allowingAtLeast: .zero)
        let former = locked {
            visibleWaits += change
            defer { if visibleWaits == 0, !hasReturned { releaseClock = hold.take() } }
            return releaseClock.take()
        }
        former?()
        hold?()
    }

    private func close(then finish: (Remainder?) -> Void) {
        let (remainder, releaseClock) = locked {
            hasReturned = true
            sureTask = nil
            return (self.remainder.take(), self.releaseClock.take())
        }
        if !isNested { awaits?.close() }
        remainder?.close()
        if isNested, let remainder { AsyncBody.current?.outlast(remainder) }
        finish(remainder)
        // Whoever `finish` has let in holds the clock by now.
        releaseClock?()
    }
}
