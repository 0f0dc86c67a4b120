import Foundation

/// Something that happens once, and that any number of tasks can wait for.
///
/// Sound as `Sendable` because `lock` guards `waiters`.
package final class Latch: @unchecked Sendable {
    private let lock: NSLock = NSLock()
    /// Nil once the latch is open.
    private var waiters: [CheckedContinuation<Void, Never>]? = []

    package init() {}

    package var isOpen: Bool { lock.withLock { waiters == nil } }

    package func open() {
        let released = lock.withLock {
            defer { waiters = nil }
            return waiters ?? []
        }
        for waiter in released { waiter.resume() }
    }

    package func wait() async {
        // Looking again after the wait takes the lock, which shows ThreadSanitizer that `open()` came first.
        while !isOpen {
            await withCheckedContinuation { waiter in
                let isWaiting = lock.withLock { waiters?.append(waiter) != nil }
                if !isWaiting { waiter.resume() }
            }
        }
    }
}
