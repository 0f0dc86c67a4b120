/// A dictionary that knows in which order its keys were last used. Each change is O(1), amortized.
///
/// The entries are in an array with no gaps, and are linked by their positions, so a use retains and releases nothing.
@usableFromInline @frozen
struct RecencyTable<Key: Hashable, Element> {
    @usableFromInline var positions: [Key: Int] = [:]
    @usableFromInline var entries: [(key: Key, element: Element)] = []
    @usableFromInline var order: RecencyOrder = RecencyOrder()

    @inlinable var count: Int { entries.count }

    /// The position of the entry that was used least recently.
    @inlinable var oldest: Int? { order.oldest }

    /// The position of `key`, which counts as used. It is good until the next removal.
    @inlinable
    mutating func use(_ key: Key) -> Int? {
        guard let position = positions[key] else { return nil }
        order.use(position)
        return position
    }

    /// Adds an entry for a key that has none.
    @inlinable
    mutating func add(_ element: Element, for key: Key) {
        positions[key] = entries.count
        entries.append((key, element))
        order.append()
    }

    /// Removes an entry. The last one takes its position.
    @inlinable
    mutating func remove(at position: Int) -> (key: Key, element: Element) {
        entries.swapAt(position, entries.count - 1)
        let removed = entries.removeLast()
        order.remove(position)
        positions[removed.key] = nil
        if position < entries.count { positions[entries[position].key] = position }
        if positions.shrinkIfSparse() { entries = entries.map { $0 } }
        return removed
    }
}

/// The positions of a `RecencyTable`, in a ring from the least recently used to the most.
@usableFromInline
struct RecencyOrder {
    private var links: [(older: Int, newer: Int)] = []
    @usableFromInline private(set) var oldest: Int?

    @usableFromInline
    init() {}

    @usableFromInline
    mutating func use(_ position: Int) {
        unlink(position)
        linkAsNewest(position)
    }

    @usableFromInline
    mutating func append() {
        links.append((0, 0))
        linkAsNewest(links.count - 1)
    }

    @usableFromInline
    mutating func remove(_ position: Int) {
        unlink(position)
        let last = links.count - 1
        if position != last {
            // The neighbours are told first, as the last may be its own neighbour.
            let (older, newer) = links[last]
            links[older].newer = position
            links[newer].older = position
            links[position] = links[last]
            if oldest == last { oldest = position }
        }
        links.removeLast()
        if links.capacity > 64 + 8 * links.count { links = links.map { $0 } }
    }

    private mutating func unlink(_ position: Int) {
        let (older, newer) = links[position]
        links[older].newer = newer
        links[newer].older = older
        if oldest == position { oldest = newer == position ? nil : newer }
    }

    private mutating func linkAsNewest(_ position: Int) {
        let first = oldest ?? position
        let newest = oldest == nil ? position : links[first].older
        links[position] = (newest, first)
        links[newest].newer = position
        links[first].older = position
        oldest = first
    }
}
