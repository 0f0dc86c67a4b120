internal import CPledge

/// The source of time and chance: the system's, or a virtual clock in a test.
package protocol Timekeeper: AnyObject, Sendable {
    /// The time since an arbitrary start.
    var now: Interval { get }

    /// The executor for a new task, if it needs a special one. The waits of one that `isAwaited` count as the caller's.
    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func taskExecutor(isAwaited: Bool) -> (any TaskExecutor)?

    /// Rings `alarm` once, at its deadline or when the clock ends, unless it is removed first.
    func add(_ alarm: Alarm)

    /// Forgets `alarm`, if it has not rung.
    func remove(_ alarm: Alarm)

    /// A number in `0..<1`, for jitter.
    func randomFraction() -> Double

    /// Told when a handler is sent to its executor, so that virtual time can stand still until it has run.
    func workWillBegin()

    /// Balances `workWillBegin()`.
    func workDidEnd()

    /// Keeps virtual time still until the result is called, or the test's grace has passed, or `minimum` if longer.
    func hold(allowingAtLeast minimum: Interval) -> @Sendable () -> Void
}

extension Timekeeper {
    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    package func taskExecutor(isAwaited: Bool) -> (any TaskExecutor)? { nil }

    /// Only virtual time waits for anything.
    package func hold(allowingAtLeast minimum: Interval) -> @Sendable () -> Void { {} }

    /// Gives `work` as a closure that keeps virtual time still from now until it has run.
    func counting(_ work: @escaping Turn.Work) -> Turn.Work {
        workWillBegin()
        return {
            work()
            self.workDidEnd()
        }
    }
}

extension (any Timekeeper)? {
    @inline(__always)
    func counting(_ work: @escaping Turn.Work) -> Turn.Work {
        if let self { self.counting(work) } else { work }
    }
}

/// The timekeeper of the current environment, if that is a test's.
package var virtualTimekeeper: (any Timekeeper)? { hasHadVirtualTime ? Environment.active?.timekeeper : nil }

/// Whether the process has had a test's timekeeper. That spares other programs a task-local look-up for each timer and form.
@usableFromInline package var hasHadVirtualTime: Bool { pledge_load_acquiring(pledge_virtual_time_flag()) != 0 }

/// The timekeeper of the current environment.
package var currentTimekeeper: any Timekeeper { virtualTimekeeper ?? SystemTimekeeper.shared }

/// Keeps virtual time still until the result is first called, or the grace has passed. Gives `nil` outside a test.
///
/// A virtual clock cannot count the jobs of a busy actor, so a hold must bridge each step from one task to another.
package func holdVirtualTime() -> (@Sendable () -> Void)? {
    virtualTimekeeper?.hold(allowingAtLeast: .zero)
}
