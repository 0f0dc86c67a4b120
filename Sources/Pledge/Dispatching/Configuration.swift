import Foundation
import Synchronization

/// Pledge's process-wide settings.
public let conf: Configuration = Configuration()

/// The type of ``conf``. Each setting is safe to read and write from any thread.
public final class Configuration: Sendable {
    private struct Settings {
        var queues: (map: (any Dispatcher)?, return: (any Dispatcher)?) = (DispatchQueue.main, DispatchQueue.main)
        var catchPolicy: CatchPolicy = .allErrorsExceptCancellation
        var logHandler: @Sendable (LogEvent) -> Void = { event in
            try? FileHandle.standardError.write(contentsOf: Data("Pledge: \(event)\n".utf8))
        }
    }

    /// A thread's copy of the settings. Every handler reads them, and threads must not queue up behind one lock.
    private final class Copy {
        var version: Int = -1
        var settings: Settings = Settings()
    }

    private let shared: Lock<Settings> = Lock(Settings())
    private let version: Atomic<Int> = Atomic(0)
    private let copies: ThreadLocal<Copy> = ThreadLocal { Copy() }

    fileprivate init() {}

    // swift-format-ignore: AlwaysUseLowerCamelCase
    /// Where handlers run that have no `on:` and were not written in an actor. Both are the main queue at first.
    ///
    /// `return` serves `done`, `get`, `catch`, `ensure`, `ensureThen` and `finally`; `map` serves the rest. With `nil`,
    /// handlers run on the thread that settles the promise. A handler reads the setting when it is attached.
    public var Q: (map: (any Dispatcher)?, return: (any Dispatcher)?) {
        get { current.settings.queues }
        set { update { $0.queues = newValue } }
    }

    /// The policy of `catch` and `recover` where none is given. At first they skip cancellation.
    public var catchPolicy: CatchPolicy {
        get { current.settings.catchPolicy }
        set { update { $0.catchPolicy = newValue } }
    }

    /// Receives every report, on whichever thread found it. At first it prints to standard error.
    public var logHandler: @Sendable (LogEvent) -> Void {
        get { current.settings.logHandler }
        set { update { $0.logHandler = newValue } }
    }

    /// The executor that an adapter should give its tasks, as in `Task(executorPreference: conf.taskExecutor)`.
    ///
    /// It is `nil` except under virtual time, whose clock uses it to let those tasks catch up before it moves on.
    public var taskExecutor: (any TaskExecutor)? { Environment.current?.timekeeper?.taskExecutor }

    private var current: Copy {
        let copy = copies.value
        let latest = version.load(ordering: .acquiring)
        if copy.version != latest {
            // A `deinit` in the old settings may read the new ones, so it runs once they are in place.
            withExtendedLifetime(copy.settings) {
                copy.settings = shared.withLock { $0 }
                copy.version = latest
            }
        }
        return copy
    }

    private func update(_ change: (inout Settings) -> Void) {
        // The old settings come out of the lock to be released.
        _ = shared.withLock { settings in
            let old = settings
            change(&settings)
            version.add(1, ordering: .releasing)
            return old
        }
    }
}
