import Foundation
import Pledge

// The changes that a join makes to its progress, each safe from any thread.
extension Progress {
    func restart(totalUnits: Int) {
        Self.exclusively {
            completedUnitCount = 0
            totalUnitCount = Int64(max(totalUnits, 1))
        }
        // Zero of zero would never count as finished, and on Linux lowering a total to zero traps.
        if totalUnits == 0 { completeUnit() }
    }

    func completeUnit() {
        #if canImport(Darwin)
            // `+= 1` would be a read and then a write. A child that finishes adds its unit atomically.
            Progress(totalUnitCount: 1, parent: self, pendingUnitCount: 1).completedUnitCount = 1
        #else
            Self.exclusively { completedUnitCount += 1 }
        #endif
    }

    func addCancellationHandler(_ handler: @escaping @Sendable () -> Void) {
        Self.exclusively {
            cancellationHandler = { [earlier = cancellationHandler] in
                handler()
                earlier?()
            }
        }
    }

    /// Cancels, unless that would call the handler a second time.
    func cancelOnce() {
        Self.exclusively { if !isCancelled { cancel() } }
    }

    #if canImport(Darwin)
        /// Here `Progress` is thread-safe, and its observers must not be called under a lock.
        private static func exclusively(_ change: () -> Void) { change() }
    #else
        private static let lock: Locked<Void> = Locked(())

        /// Here `Progress` has no lock, and no observers; it calls its handlers asynchronously. One lock serves every
        /// instance, because a change climbs to a parent that other joins may share.
        private static func exclusively(_ change: () -> Void) { lock.withLock { _ in change() } }
    #endif
}
