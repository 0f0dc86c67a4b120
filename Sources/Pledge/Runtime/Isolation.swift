// Every cast that bypasses the compiler's isolation checks is in this file. The closures are cast inside structs,
// because an `@isolated(any)` function can be a generic argument only from iOS 18.

/// A closure that belongs to an actor.
@usableFromInline @frozen
struct Isolated<Input, Output> {
    @usableFromInline @frozen
    struct Unchecked {
        @usableFromInline let call: @Sendable (Input) throws -> Output
    }

    @usableFromInline let body: @Sendable @isolated(any) (Input) throws -> Output

    @inlinable
    init(_ body: @escaping @Sendable @isolated(any) (Input) throws -> Output) {
        self.body = body
    }

    /// Sound: both function types have one representation, and a handler calls this only on the closure's own actor.
    @inlinable var unchecked: @Sendable (Input) throws -> Output { unsafeBitCast(self, to: Unchecked.self).call }
}

/// A closure without an argument that belongs to an actor.
@usableFromInline @frozen
struct IsolatedNullary<Output> {
    @usableFromInline @frozen
    struct Unchecked {
        @usableFromInline let call: @Sendable () throws -> Output
    }

    @usableFromInline let body: @Sendable @isolated(any) () throws -> Output

    @inlinable
    init(_ body: @escaping @Sendable @isolated(any) () throws -> Output) {
        self.body = body
    }

    /// Sound as above.
    @inlinable var unchecked: @Sendable () throws -> Output { unsafeBitCast(self, to: Unchecked.self).call }
}
