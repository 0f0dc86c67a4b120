extension Dictionary {
    /// Gives back storage that is mostly empty, which a dictionary never does by itself. Returns whether it has.
    ///
    /// - Complexity: O(1), amortized over the removals that emptied it.
    @discardableResult
    @inlinable
    mutating func shrinkIfSparse() -> Bool {
        guard capacity > 64 + 8 * count else { return false }
        self = Dictionary(uniqueKeysWithValues: lazy.map { ($0.key, $0.value) })
        return true
    }
}
