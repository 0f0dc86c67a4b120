import Synchronization

/// A mutex, stored inline, that ThreadSanitizer understands.
///
/// On Linux the sanitizer cannot see that `Mutex` orders memory, and would report races in users' apps. The acquiring
/// load and releasing store show it the ordering that the mutex already gives.
package struct Lock<State>: ~Copyable, Sendable {
    /// Sound: the state is reachable only under the mutex, and callers take out only what they then own.
    ///
    /// Not private: Swift 6.3 crashes in a debug build when it inlines a private type's use into another file.
    package struct Unchecked<Value>: @unchecked Sendable {
        var value: Value
    }

    private let mutex: Mutex<Unchecked<State>>
    private let edge: Atomic<Bool> = Atomic(false)

    package init(_ state: State) {
        mutex = Mutex(Unchecked(value: state))
    }

    /// Runs `body` under the lock. It must neither call foreign code nor drop the last reference to anything.
    @inline(__always)
    package func withLock<Output>(_ body: (inout State) -> Output) -> Output {
        mutex.withLock { state in
            _ = edge.load(ordering: .acquiring)
            defer { edge.store(true, ordering: .releasing) }
            return Unchecked(value: body(&state.value))
        }.value
    }
}

/// A `Lock` that closures can share.
package final class Locked<State>: Sendable {
    private let lock: Lock<State>

    package init(_ state: State) {
        lock = Lock(state)
    }

    /// Runs `body` under the lock. It must neither call foreign code nor drop the last reference to anything.
    package func withLock<Output>(_ body: (inout State) -> Output) -> Output {
        lock.withLock(body)
    }
}
