/// An object that can stand in one `Line` at a time. The line's owner guards its variables.
@usableFromInline
package class LineMember: @unchecked Sendable {  // Sound: only a line touches the variables.
    fileprivate final var next: LineMember?

    /// The first member's is the last member. Sound: the line holds every member that this can point to.
    fileprivate final unowned(unsafe) var previous: LineMember?

    @usableFromInline
    package init() {}

    deinit {
        // Freeing a long line member by member keeps the stack flat.
        while next != nil, isKnownUniquelyReferenced(&next) { next = next?.next.take() }
    }

    package final var isInLine: Bool { previous != nil }

    /// Takes the member behind this one, in a run that `Line.detach()` gave.
    @inline(__always)
    final func takeNext() -> LineMember? { next.take() }
}

/// A first-in, first-out list that a member can also leave from the middle.
///
/// Each change is O(1), and allocates nothing: the members are the nodes. A copy shares them, so never make one.
@usableFromInline
package struct Line<Member: LineMember> {
    package private(set) var first: Member?

    @usableFromInline
    package init() {}

    var last: Member? { Line.cast(first?.previous) }

    package var isEmpty: Bool { first == nil }

    /// The members in order, read lazily.
    package var members: some Sequence<Member> { sequence(state: first) { Line.advance(&$0) } }

    package mutating func append(_ member: Member) {
        guard let first, let last = first.previous else {
            member.previous = member
            first = member
            return
        }
        last.next = member
        member.previous = last
        first.previous = member
    }

    /// Removes `member`, which must be in this line.
    package mutating func remove(_ member: Member) {
        let previous = member.previous
        let next = member.next.take()
        (next ?? first)?.previous = previous
        if member === first { first = Line.cast(next) } else { previous?.next = next }
        member.previous = nil
    }

    package mutating func removeFirst() -> Member? {
        guard let first else { return nil }
        remove(first)
        return first
    }

    /// - Complexity: O(*n*).
    package mutating func removeAll() -> [Member] {
        var members: [Member] = []
        while let member = removeFirst() { members.append(member) }
        return members
    }

    /// Empties the line in O(1), and returns its first member, from which `takeNext()` leads to the others. None of them
    /// can stand in a line again.
    mutating func detach() -> Member? { first.take() }

    private static func advance(_ cursor: inout Member?) -> Member? {
        defer { cursor = cast(cursor?.next) }
        return cursor
    }

    /// Sound: `append` takes nothing but a `Member`.
    private static func cast(_ member: LineMember?) -> Member? { member.map { unsafeDowncast($0, to: Member.self) } }
}
