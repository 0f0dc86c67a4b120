import Foundation
import Synchronization

/// The lock of one box, which is only ever held for a few instructions.
struct BoxLock: ~Copyable {
    #if canImport(Darwin)
        // Darwin's scheduler can starve a thread that holds a spin lock, so this is the system's own.
        private let mutex: Mutex<Void> = Mutex(())

        @inline(__always)
        func withLock<Output>(_ body: () -> Output) -> Output {
            mutex.withLock { _ in Lock<Void>.Unchecked(value: body()) }.value
        }
    #else
        // A link takes four locks. This one costs one atomic operation where a mutex costs two.
        private let isHeld: Atomic<Bool> = Atomic(false)

        @inline(__always)
        func withLock<Output>(_ body: () -> Output) -> Output {
            if isHeld.exchange(true, ordering: .acquiring) { waitForTurn() }
            defer { isHeld.store(false, ordering: .releasing) }
            return body()
        }

        @inline(never)
        private func waitForTurn() {
            var tries = 0
            while isHeld.load(ordering: .relaxed) || isHeld.exchange(true, ordering: .acquiring) {
                tries += 1
                // The holder has been preempted. Sleeping, unlike yielding, lets it run whatever its priority.
                if tries > 1_000 { usleep(1) }
            }
        }
    #endif
}
