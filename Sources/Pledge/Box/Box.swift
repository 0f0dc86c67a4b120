/// The storage of a `Box`. As a class of its own it has the stored type at hand, and need not look it up.
@usableFromInline @_fixed_layout
class StoringBox<Stored>: AnyBox, @unchecked Sendable {  // Sound: `stored` is written once, before the seal.
    @usableFromInline @exclusivity(unchecked) final var stored: Stored

    @inlinable
    init(_ stored: Stored, origin: Origin) {
        self.stored = stored
        super.init(origin: origin)
    }

    final override func fulfill(withValueOf other: AnyBox) -> Delivery {
        // Sound: callers join boxes of one type.
        let other = unsafeDowncast(other, to: Self.self)
        return fulfill { stored = other.stored }
    }
}

/// A box that is sealed once, with a value or a rejection.
///
/// Only the value's storage is generic. Unspecialized generic code spends most of its time looking up types, so this
/// thin layer and the operators are inlinable, and all the logic is in `AnyBox`, which has no type to look up.
@usableFromInline @_fixed_layout
final class Box<Value: Sendable>: StoringBox<Value?>, @unchecked Sendable {  // Sound: adds no state.
    @inlinable
    init(origin: Origin) {
        super.init(nil, origin: origin)
    }

    /// The value, or `nil` unless the box is fulfilled.
    @inlinable var value: Value? { isFulfilled ? stored : nil }

    /// The outcome, or `nil` if the box is pending or discarded.
    @inlinable var outcome: Outcome<Value>? {
        guard isSealed else { return nil }
        return isFulfilled ? .success(stored!) : rejection.map(Outcome.failure)
    }

    /// Seals the box with `outcome`, or with cancellation if it is marked.
    @inlinable @inline(__always)
    func seal(_ outcome: Outcome<Value>, byResolver: Bool = false) -> Delivery {
        switch outcome {
        case .success(let value): fulfill(byResolver: byResolver) { stored = value }
        case .failure(let rejection): reject(rejection, byResolver: byResolver)
        }
    }

    /// Seals the box, and fires its links.
    @inlinable
    func settle(_ outcome: Outcome<Value>, byResolver: Bool = false) {
        Drain.run(from: seal(outcome, byResolver: byResolver))
    }
}
