/// A user's key or id, of any type. Hashing one of an unknown type is slow, so that is done once.
final class AnyKey: Hashable, @unchecked Sendable {  // Sound: it wraps a `Sendable` value.
    let base: AnyHashable
    let hash: Int

    init(_ key: any Hashable & Sendable) {
        base = AnyHashable(key)
        hash = base.hashValue
    }

    @inline(__always)
    static func of(_ key: (any Hashable & Sendable)?) -> AnyKey? {
        if case .none = key { return nil }
        return key.map(AnyKey.init)
    }

    static func == (lhs: AnyKey, rhs: AnyKey) -> Bool {
        lhs === rhs || (lhs.hash == rhs.hash && lhs.base == rhs.base)
    }

    func hash(into hasher: inout Hasher) { hasher.combine(hash) }
}
