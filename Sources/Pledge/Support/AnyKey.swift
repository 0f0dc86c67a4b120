/// A user's key or id, of any type. Hashing one of an unknown type is slow, so that is done once.
@usableFromInline
package final class AnyKey: Hashable, @unchecked Sendable {  // Sound: it wraps a `Sendable` value.
    let base: AnyHashable
    let hash: Int

    @usableFromInline
    init(_ key: any Hashable & Sendable) {
        base = AnyHashable(key)
        hash = base.hashValue
    }

    @usableFromInline
    package static func == (lhs: AnyKey, rhs: AnyKey) -> Bool {
        lhs === rhs || (lhs.hash == rhs.hash && lhs.base == rhs.base)
    }

    @usableFromInline
    package func hash(into hasher: inout Hasher) { hasher.combine(hash) }
}
