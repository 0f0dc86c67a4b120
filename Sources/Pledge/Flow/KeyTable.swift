/// The load under way and the value that is kept, for each key. It has a key's entry only while it has either.
///
/// A key's `hash` and `==` are the user's code, and must not run under the lock. So entries are filed by hash value. A
/// thread compares keys in its own copy of a bucket, and adds to the bucket only if that is still the same.
///
/// The table is not generic, so it has no types to look up at run time. Only its owner knows those of its contents.
final class KeyTable: Lockable, @unchecked Sendable {  // Sound: the lock guards all variables.
    class Entry: LineMember, @unchecked Sendable {  // Sound: the table's lock guards the variable.
        fileprivate final let hash: Int
        fileprivate final var contents: Contents = Contents()

        fileprivate init(hash: Int) {
            self.hash = hash
        }
    }

    private final class Keyed<Key>: Entry, @unchecked Sendable {  // Sound: adds a constant of a `Sendable` type.
        let key: Key

        init(_ key: Key, hash: Int) {
            self.key = key
            super.init(hash: hash)
        }
    }

    struct Contents {
        var load: AnyObject?
        var kept: Kept?

        /// The value, unless more than `grace` has passed since it expired.
        func kept(for grace: Interval) -> Kept? { kept?.lasts(grace, at: currentTimekeeper.now) == true ? kept : nil }
    }

    /// What a thread has found for a key.
    struct Lookup {
        let entry: Entry
        let contents: Contents
        fileprivate let bucket: [Entry]
    }

    private let retention: Retention
    private var buckets: [Int: [Entry]] = [:]

    /// The entries that have a value, the least recently used first.
    private var keepers: Line<Entry> = Line()
    private var keeperCount: Int = 0

    /// The count at which all of them are next looked at. A long-lived value would hide expired ones behind it.
    private var nextSweep: Int = 64

    init(_ retention: Retention) {
        self.retention = retention
    }

    /// Finds the entry of `key`, or makes one that is not yet in the table. A value counts as used.
    ///
    /// All the keys of one table must have one type.
    func lookUp<Key: Hashable & Sendable>(_ key: Key) -> Lookup {
        let hash = key.hashValue
        let bucket = locked { buckets[hash] ?? [] }
        // Sound: every entry was made below, for a key of this type.
        for entry in bucket where unsafeDowncast(entry, to: Keyed<Key>.self).key == key {
            return Lookup(entry: entry, contents: use(entry), bucket: bucket)
        }
        return Lookup(entry: Keyed(key, hash: hash), contents: Contents(), bucket: bucket)
    }

    /// The contents of `entry`, which are empty once it has left the table. A value counts as used.
    func use(_ entry: Entry) -> Contents {
        locked {
            if entry.isInLine {
                keepers.remove(entry)
                keepers.append(entry)
            }
            return entry.contents
        }
    }

    /// Gives the key of `lookup` new contents and returns true, unless another thread has changed it since.
    func replace(_ lookup: Lookup, with new: Contents) -> Bool {
        let entry = lookup.entry
        return change { dropped in
            let isSame = entry.contents.load === lookup.contents.load && entry.contents.kept === lookup.contents.kept
            guard isSame, buckets[entry.hash, default: []].elementsEqual(lookup.bucket, by: ===) else { return false }
            if !lookup.bucket.contains(where: { $0 === entry }) { buckets[entry.hash, default: []].append(entry) }
            set(entry, to: new, &dropped)
            return true
        }
    }

    /// Takes `load` out of `entry` if it is still there, and puts in its value if it has one.
    func finish(_ load: AnyObject, of entry: Entry, with kept: Kept?) {
        change { dropped in
            if entry.contents.load === load { set(entry, to: Contents(kept: kept ?? entry.contents.kept), &dropped) }
        }
    }

    func removeAll() {
        change { dropped in
            for entry in Array(buckets.values.joined()) { set(entry, to: Contents(), &dropped) }
        }
    }

    /// Makes a change under the lock, evicts what has expired or no longer fits, and then releases all that was dropped.
    /// So the table needs no timer.
    private func change<Output>(_ body: (_ dropped: inout [(Entry, Contents)]) -> Output) -> Output {
        let now = currentTimekeeper.now
        var dropped: [(Entry, Contents)] = []
        defer { withExtendedLifetime(dropped) {} }
        return locked {
            defer { evict(at: now, &dropped) }
            return body(&dropped)
        }
    }

    private func evict(at now: Interval, _ dropped: inout [(Entry, Contents)]) {
        func isSpent(_ entry: Entry) -> Bool { entry.contents.kept.map { !$0.lasts(retention.grace, at: now) } ?? true }
        if keeperCount >= nextSweep {
            for entry in keepers.members.filter(isSpent) {
                set(entry, to: Contents(load: entry.contents.load), &dropped)
            }
            nextSweep = 64 + 2 * keeperCount
        }
        while let oldest = keepers.first, keeperCount > retention.capacity || isSpent(oldest) {
            set(oldest, to: Contents(load: oldest.contents.load), &dropped)
        }
    }

    private func set(_ entry: Entry, to new: Contents, _ dropped: inout [(Entry, Contents)]) {
        dropped.append((entry, entry.contents))
        entry.contents = new
        if entry.isInLine {
            keepers.remove(entry)
            keeperCount -= 1
        }
        if new.kept != nil {
            keepers.append(entry)
            keeperCount += 1
        } else if new.load == nil {
            let others = buckets[entry.hash, default: []].filter { $0 !== entry }
            buckets[entry.hash] = others.isEmpty ? nil : others
            buckets.shrinkIfSparse()
        }
    }
}
