/// An object that can stand in one `Heap` at a time. The heap's owner guards its position.
protocol HeapMember: AnyObject {
    var position: Int? { get set }

    func precedes(_ other: Self) -> Bool
}

/// A binary heap, in which each member knows its position. So any can leave or move in O(log *n*).
struct Heap<Member: HeapMember> {
    private var members: ContiguousArray<Member> = []

    var count: Int { members.count }

    var first: Member? { members.first }

    /// Adds `member`, or if it is there, moves it to where it now belongs.
    mutating func update(_ member: Member) {
        if member.position == nil { members.append(member) }
        settle(member, near: member.position ?? members.count - 1)
    }

    /// Removes `member`, if it is there.
    mutating func remove(_ member: Member) {
        guard let position = member.position.take() else { return }
        let last = members.removeLast()
        if last !== member { settle(last, near: position) }
        // An array never gives storage back by itself.
        if members.capacity > 1_024 + 8 * members.count { members = ContiguousArray(members.lazy.map { $0 }) }
    }

    /// Puts `member` where it belongs, above or below the gap at `position`.
    private mutating func settle(_ member: Member, near position: Int) {
        var gap = position
        while let other = parent(of: gap, after: member) ?? child(of: gap, before: member) {
            place(members[other], at: gap)
            gap = other
        }
        place(member, at: gap)
    }

    private func parent(of position: Int, after member: Member) -> Int? {
        position > 0 && member.precedes(members[(position - 1) / 2]) ? (position - 1) / 2 : nil
    }

    private func child(of position: Int, before member: Member) -> Int? {
        var child = 2 * position + 1
        if child + 1 < members.count, members[child + 1].precedes(members[child]) { child += 1 }
        return child < members.count && members[child].precedes(member) ? child : nil
    }

    private mutating func place(_ member: Member, at position: Int) {
        members[position] = member
        member.position = position
    }
}
