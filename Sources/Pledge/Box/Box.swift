/// The storage of a `Box`. As a class of its own it has the stored type at hand, and its `deinit` need not look it up.
@usableFromInline
class StoringBox<Stored>: AnyBox, @unchecked Sendable {  // Sound: `stored` is written once, before the seal.
    @usableFromInline @exclusivity(unchecked) final var stored: Stored

    @inlinable
    init(_ stored: Stored, origin: Origin, upstream: consuming Upstream) {
        self.stored = stored
        super.init(origin: origin, upstream: upstream)
    }
}

/// A box that is sealed once, with a value or a rejection.
///
/// Only the value's storage is generic. Unspecialized generic code spends most of its time looking up types, so this
/// thin layer and the common operators are inlinable, and all the logic is in `AnyBox`, which has no type to look up.
@usableFromInline
final class Box<Value: Sendable>: StoringBox<Value?>, @unchecked Sendable {  // Sound: adds no state.
    @inlinable
    init(origin: Origin, upstream: Upstream) {
        super.init(nil, origin: origin, upstream: upstream)
    }

    /// The value, or `nil` unless the box is fulfilled.
    @inlinable var value: Value? { isFulfilled ? stored : nil }

    /// The outcome, or `nil` if the box is pending or discarded.
    @inlinable var outcome: Outcome<Value>? { verdict?.map { stored! } }

    /// Seals the box with `outcome`, or with cancellation if it is marked.
    ///
    /// - Returns: The first link to fire, which the caller must pass on to a `Drain`.
    @inlinable
    func seal(_ outcome: Outcome<Value>) -> Link? {
        switch outcome {
        case .success(let value): fulfill { stored = value }
        case .failure(let rejection): reject(rejection)
        }
    }

    override func fulfill(withValueOf other: AnyBox) -> Link? {
        // Sound: only an adoption calls this, and those join boxes of one type.
        let other = unsafeDowncast(other, to: Self.self)
        return fulfill { stored = other.stored }
    }
}
