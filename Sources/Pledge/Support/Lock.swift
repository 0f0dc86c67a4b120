internal import CPledge

/// An object with a lock and an atomic word in its own storage, so that neither costs an allocation.
@usableFromInline
package class Lockable: @unchecked Sendable {  // Sound: both words are touched only by atomic operations.
    /// Reached only through `words`.
    private var storage: (lock: UInt32, atomicWord: UInt32) = (0, 0)

    @usableFromInline
    package init() {
        assert(withUnsafeMutableBytes(of: &storage) { $0.baseAddress == UnsafeMutableRawPointer(words) })
    }

    /// The address of `storage`. Taking it with `&` might give a copy, and would look like a write to ThreadSanitizer.
    ///
    /// Sound: the first stored property of a root class follows the object's header of two words, as `init` asserts.
    private var words: UnsafeMutablePointer<UInt32> {
        (Unmanaged.passUnretained(self).toOpaque() + 2 * MemoryLayout<Int>.size).assumingMemoryBound(to: UInt32.self)
    }

    /// A word that needs no lock, which its owner gives a name. A thread that reads a value also sees all that was written before it.
    final var atomicWord: UInt32 {
        @inline(__always) get { withExtendedLifetime(self) { pledge_load_acquiring(words + 1) } }
        @inline(__always) set { withExtendedLifetime(self) { pledge_store_releasing(words + 1, newValue) } }
    }

    /// Runs `body` under the lock. It must neither call foreign code nor drop the last reference to anything.
    @inlinable @inline(__always)
    final func locked<Output>(_ body: () -> Output) -> Output {
        lock()
        defer { unlock() }
        return body()
    }

    @usableFromInline @inline(__always)
    final func lock() { pledge_lock(words) }

    @usableFromInline @inline(__always)
    final func unlock() { withExtendedLifetime(self) { pledge_unlock(words) } }
}

/// State under a lock. The lock is not recursive, so no two accesses can overlap.
@usableFromInline @_fixed_layout
package final class Locked<State>: Lockable, @unchecked Sendable {  // Sound: callers take out only what they then own.
    @usableFromInline @exclusivity(unchecked) var state: State

    @usableFromInline
    package init(_ state: State) {
        self.state = state
    }

    /// Runs `body` under the lock. It must neither call foreign code nor drop the last reference to anything.
    @inlinable @inline(__always)
    package func withLock<Output>(_ body: (inout State) -> Output) -> Output {
        locked { body(&state) }
    }

    /// Puts `new` in, and returns the old state for the caller to release outside the lock.
    @inlinable
    package func replace(with new: State) -> State {
        var other = new
        locked { swap(&state, &other) }
        return other
    }
}
