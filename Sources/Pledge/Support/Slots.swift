/// A first-in, first-out buffer, whose slots may be added empty and filled later. Each change is O(1), amortized.
@usableFromInline @frozen
package struct Slots<Element> {
    @usableFromInline var storage: ContiguousArray<Element?> = []

    /// Where the first slot is in `storage`.
    @usableFromInline var start: Int = 0

    /// How many slots `storage` has dropped from its front.
    @usableFromInline var droppedCount: Int = 0

    @inlinable
    package init() {}

    @inlinable package var count: Int { storage.count - start }

    @inlinable package var isEmpty: Bool { start == storage.count }

    /// Whether `removeFirst()` has an element to give.
    @inlinable package var hasFirst: Bool { !isEmpty && storage[start] != nil }

    /// The elements of the slots that are filled.
    @inlinable package var elements: [Element] { storage.compactMap { $0 } }

    /// Adds a slot, and gives its number.
    @discardableResult
    @inlinable
    package mutating func append(_ element: Element?) -> Int {
        storage.append(element)
        return droppedCount &+ storage.count &- 1
    }

    @inlinable
    package mutating func fill(_ number: Int, with element: Element) {
        storage[number &- droppedCount] = element
    }

    /// Removes the first slot and gives its element, unless it has none yet.
    @inlinable
    package mutating func removeFirst() -> Element? {
        guard !isEmpty, let element = storage[start].take() else { return nil }
        start += 1
        if start >= 32, start >= count {
            storage = ContiguousArray(storage[start...])
            droppedCount &+= start
            start = 0
        }
        return element
    }
}
