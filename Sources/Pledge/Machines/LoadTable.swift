/// For each key, the load that is under way and the value that is kept: the machine of a `SingleFlight` and a cache.
///
/// It sets no timers, and frees spent values as new ones arrive. What it lets go of goes into `dropped`, for the caller
/// to release outside the lock.
@usableFromInline @frozen
struct LoadTable<Key: Hashable, Value, Work: Load> {
    @usableFromInline @frozen
    struct Kept {
        @usableFromInline let value: Value
        @usableFromInline let expiry: Moment

        /// After a failure, the key starts no other load before this, as long as the value can be given.
        @usableFromInline var pauseEnd: Moment?

        @inlinable
        init(_ value: Value, lifetime: Nanoseconds) {
            self.value = value
            expiry = Moment(after: lifetime)
        }

        @inlinable var freshValue: Value? { expiry.age < 0 ? value : nil }
    }

    @usableFromInline @frozen
    struct Running {
        @usableFromInline let work: Work

        /// For a refresh, the expiry of the value that its first caller was given. No caller's leaving cancels it.
        @usableFromInline var refreshedExpiry: Moment?

        @inlinable
        init(work: Work, refreshedExpiry: Moment? = nil) {
            self.work = work
            self.refreshedExpiry = refreshedExpiry
        }
    }

    @usableFromInline @frozen
    enum Answer {
        /// The caller does not wait. It must start the refresh, if there is one.
        case value(Value, refresh: Work? = nil)

        case joined(Work)

        /// The caller waits for a new load, which it must start, after stopping an overdue refresh.
        case started(Work, replacing: Work?)

        /// The load waits for the caller.
        case ring
    }

    @usableFromInline @frozen
    enum Ending {
        /// With the value, if the table is to keep that.
        case success(Kept?)
        case failure(isRetriable: Bool)
        case cancellation
    }

    @usableFromInline @frozen
    struct Verdict {
        @usableFromInline let callers: [Caller]

        /// The old value, if the callers get that in place of the error.
        @usableFromInline var fallback: Value?
        @usableFromInline var wasRefresh: Bool = false

        @inlinable
        init(callers: [Caller]) {
            self.callers = callers
        }
    }

    @usableFromInline
    typealias Dropped = [(key: Key, element: Kept)]

    @usableFromInline var kept: RecencyTable<Key, Kept>
    @usableFromInline var running: [Key: Running] = [:]
    @usableFromInline let retention: Retention

    /// The count at which all values are next looked at. A long-lived value would hide spent ones behind it.
    @usableFromInline var nextSweep: Int = 64

    init(_ retention: Retention) {
        self.retention = retention
        kept = RecencyTable()
    }

    // MARK: Callers

    /// The value for `key`, if it has not expired. It counts as used.
    @inlinable
    mutating func freshValue(for key: Key) -> Value? {
        guard let position = kept.use(key) else { return nil }
        return kept.entries[position].element.freshValue
    }

    @inlinable
    mutating func ask(for key: Key, _ caller: Caller, makeWork: () -> Work) -> Answer {
        let current = running[key]
        if let position = kept.use(key) {
            let old = kept.entries[position].element
            let age = old.expiry.age
            let isPaused = age < retention.grace && old.pauseEnd.map { $0.age < 0 } == true
            if age < 0 || isPaused { return .value(old.value) }
            if age < retention.whileRevalidating {
                guard current == nil else { return .value(old.value) }
                let work = makeWork()
                running[key] = Running(work: work, refreshedExpiry: old.expiry)
                return .value(old.value, refresh: work)
            }
        }
        if let current, !isOverdue(current) { return current.work.add(caller) ? .joined(current.work) : .ring }
        // Each load keeps its own key alive, so that none is freed under the lock. The new load must not inherit the old key.
        if current != nil { stopRunning(key)?.work.cancel() }
        let work = makeWork()
        running[key] = Running(work: work)
        _ = work.add(caller)
        return .started(work, replacing: current?.work)
    }

    /// Whether it is a refresh that nobody waits for, and that has outlasted the stale span.
    @inlinable
    func isOverdue(_ load: Running) -> Bool {
        load.work.countedCallers == 0 && load.refreshedExpiry.map { $0.age >= retention.whileRevalidating } == true
    }

    @inlinable
    mutating func dismiss(_ caller: Caller, from work: Work, of key: Key) -> Load.Dismissal {
        guard work.remove(caller) else { return .tooLate }
        guard caller.isCounted, work.countedCallers == 0, !retention.finishesWork else { return .left }
        if let current = running[key], current.work === work {
            guard current.refreshedExpiry == nil else { return .left }
            stopRunning(key)
        }
        work.cancel()
        return .deserted
    }

    // MARK: Loads

    /// Notes that `work` has returned. Unless it is still the load of `key`, it changes nothing there.
    @inlinable
    mutating func finish(_ work: Work, of key: Key, as ending: Ending, dropped: inout Dropped) -> Verdict {
        var verdict = Verdict(callers: work.removeAll())
        guard running[key]?.work === work else { return verdict }
        verdict.wasRefresh = stopRunning(key)?.refreshedExpiry != nil
        switch ending {
        case .success(let value):
            keep(value, for: key, &dropped)
        case .failure(isRetriable: false):
            keep(nil, for: key, &dropped)
        case .failure(isRetriable: true):
            let old = pause(key)
            if let old, retention.ifError > 0, old.expiry.age < retention.ifError { verdict.fallback = old.value }
        case .cancellation:
            _ = pause(key)
        }
        return verdict
    }

    /// Gives up the load of `key`, which the caller must stop. Its callers hear when it has returned.
    mutating func cancel(_ key: Key) -> Work? {
        let work = stopRunning(key)?.work
        work?.cancel()
        return work
    }

    @discardableResult
    @inlinable
    mutating func stopRunning(_ key: Key) -> Running? {
        defer { running.shrinkIfSparse() }
        return running.removeValue(forKey: key)
    }

    // MARK: Values

    /// Keeps `value` for `key`, or with `nil` forgets it. Gives the load that was under way, which is no longer the key's.
    @inlinable
    mutating func set(_ value: Kept?, for key: Key, dropped: inout Dropped) -> Work? {
        keep(value, for: key, &dropped)
        return stopRunning(key)?.work
    }

    @inlinable
    mutating func pause(_ key: Key) -> Kept? {
        guard let position = kept.use(key) else { return nil }
        let old = kept.entries[position].element
        kept.entries[position].element.pauseEnd = old.expiry.renewed(after: .second)
        return old
    }

    @inlinable
    mutating func keep(_ value: Kept?, for key: Key, _ dropped: inout Dropped) {
        if kept.count > 0, let position = kept.use(key) { dropped.append(kept.remove(at: position)) }
        guard let value else { return }
        kept.add(value, for: key)
        if kept.count >= nextSweep {
            for position in (0..<kept.count).reversed() where isSpent(at: position) {
                dropped.append(kept.remove(at: position))
            }
            nextSweep = 64 + 2 * kept.count
        }
        if isSpent(value), let position = kept.use(key) { dropped.append(kept.remove(at: position)) }
        while let oldest = kept.oldest, kept.count > retention.capacity || isSpent(at: oldest) {
            dropped.append(kept.remove(at: oldest))
        }
    }

    @inlinable
    func isSpent(at position: Int) -> Bool { isSpent(kept.entries[position].element) }

    @inlinable
    func isSpent(_ value: Kept) -> Bool { value.expiry.age >= retention.grace }
}
