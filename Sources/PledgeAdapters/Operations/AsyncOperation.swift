import Foundation
import Pledge

/// An operation that counts as finished when it calls ``finish()``, not when ``main()`` returns.
///
/// ```swift
/// final class Sync: AsyncOperation, @unchecked Sendable {
///     override func main() {
///         server.sync { self.finish() }
///     }
/// }
/// ```
///
/// Cancelled before its start, it finishes without calling `main()`. Cancelled later, it keeps its place in the queue
/// until it calls `finish()`: override `cancel()` to stop the work.
open class AsyncOperation: Operation, @unchecked Sendable {  // Sound: the phase is under a lock.
    /// Observers are told before and after a change, outside the lock. The phases in between reserve the change for one
    /// thread meanwhile.
    private enum Phase {
        case ready, aboutToExecute, executing, aboutToFinish, finished
    }

    private let phase: Locked<Phase> = Locked(.ready)

    /// Always true.
    public final override var isAsynchronous: Bool { true }

    /// Whether the operation has started and has not yet called ``finish()``.
    public final override var isExecuting: Bool { phase.withLock { $0 == .executing || $0 == .aboutToFinish } }

    /// Whether the operation has called ``finish()``.
    public final override var isFinished: Bool { phase.withLock { $0 == .finished } }

    /// Calls ``main()`` on this thread, or finishes at once if cancelled. Only the first call has an effect.
    public final override func start() {
        guard move(from: .ready, through: .aboutToExecute, to: .executing, changing: ["isExecuting"]) else { return }
        guard isCancelled else { return main() }
        #if !canImport(Darwin)
            // A dependency does not retain its dependents here, yet visits them when it finishes. This one may be
            // freed by then.
            for dependency in dependencies { removeDependency(dependency) }
        #endif
        finish()
    }

    /// Override this to begin the work, and call ``finish()`` when it ends. The default finishes at once.
    open override func main() {
        finish()
    }

    /// Ends the operation, which frees its place in the queue and lets its dependents start.
    ///
    /// Safe to call from any thread. It does nothing before the start, or a second time.
    public func finish() {
        move(from: .executing, through: .aboutToFinish, to: .finished, changing: ["isExecuting", "isFinished"])
    }

    #if !canImport(Darwin)
        /// Runs after the operation has finished, and is then released, as on Apple's systems.
        open override var completionBlock: (@Sendable () -> Void)? {
            get { super.completionBlock }
            set {
                super.completionBlock = newValue.map { block in
                    { @Sendable [weak self] in
                        self?.completionBlock = nil
                        block()
                    }
                }
            }
        }
    #endif

    @discardableResult
    private func move(from old: Phase, through reserved: Phase, to new: Phase, changing keys: [String]) -> Bool {
        let isDue = phase.withLock { phase in
            guard phase == old else { return false }
            phase = reserved
            return true
        }
        guard isDue else { return false }
        for key in keys { willChangeValue(forKey: key) }
        phase.withLock { $0 = new }
        for key in keys.reversed() { didChangeValue(forKey: key) }
        return true
    }
}
