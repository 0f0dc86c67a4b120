import Dispatch

/// Pledge's process-wide settings.
public let conf: PledgeConfiguration = PledgeConfiguration()

/// The type of ``conf``. Each setting is safe to read and write from any thread.
public final class PledgeConfiguration: Sendable {
    /// Which half of ``Q`` a handler uses.
    public struct Stage: Sendable, Equatable {
        private let isReturn: Bool

        /// The queue of `then`, `map`, `recover` and the like.
        public static var map: Stage { Stage(isReturn: false) }

        /// The queue of `done`, `catch`, `ensure` and the like.
        public static var `return`: Stage { Stage(isReturn: true) }
    }

    private struct Settings {
        var queues: (map: (any Dispatcher)?, return: (any Dispatcher)?) = (MainQueue.queue, MainQueue.queue)
        var catchPolicy: CatchPolicy = .allErrorsExceptCancellation
    }

    /// Its flag is raised by the first change. Until then, that spares the handlers of most programs the lock.
    private let settings: Locked<Settings> = Locked(Settings())

    fileprivate init() {}

    // swift-format-ignore: AlwaysUseLowerCamelCase
    /// Where handlers run that have no `on:` and were not written in an actor. Both are the main queue at first.
    ///
    /// `return` serves `done`, `get`, `catch`, `ensure`, `ensureThen` and `finally`; `map` serves the rest. With `nil`,
    /// handlers run on the thread that settles the promise. A handler reads the setting when it is attached.
    public var Q: (map: (any Dispatcher)?, return: (any Dispatcher)?) {
        get { settings.withLock { $0.queues } }
        set { update { $0.queues = (MainQueue.canonical(newValue.map), MainQueue.canonical(newValue.return)) } }
        // `conf.Q.map = queue` writes only that half, so it cannot undo another thread's write to the other.
        _modify {
            let old = settings.withLock { $0.queues }
            var new = old
            defer {
                update { settings in
                    if new.map !== old.map { settings.queues.map = MainQueue.canonical(new.map) }
                    if new.return !== old.return { settings.queues.return = MainQueue.canonical(new.return) }
                }
            }
            yield &new
        }
    }

    /// The policy of `catch` and `recover` where none is given. At first they skip cancellation.
    public var catchPolicy: CatchPolicy {
        get { settings.isFlagRaised ? settings.withLock { $0.catchPolicy } : .allErrorsExceptCancellation }
        set { update { $0.catchPolicy = newValue } }
    }

    /// The seconds since some fixed moment, by the clock that timers use: the system's, which counts the time that a
    /// device sleeps, or under virtual time the test's.
    public var now: Double { currentTimekeeper.now.seconds }

    /// The executor that an adapter should give its tasks, as in `Task(executorPreference: conf.taskExecutor)`.
    ///
    /// It is `nil` except under virtual time, whose clock uses it to let those tasks catch up before it moves on.
    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    public var taskExecutor: (any TaskExecutor)? { virtualTimekeeper?.taskExecutor(isAwaited: false) }

    func dispatcher(for stage: Stage) -> (any Dispatcher)? {
        guard settings.isFlagRaised else { return MainQueue.queue }
        return settings.withLock { stage == .map ? $0.queues.map : $0.queues.return }
    }

    private func update(_ change: (inout Settings) -> Void) {
        settings.raiseFlag()
        // The old settings come out of the lock to be released.
        _ = settings.withLock { settings in
            let old = settings
            change(&settings)
            return old
        }
    }
}
