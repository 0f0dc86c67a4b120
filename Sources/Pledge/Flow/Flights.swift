/// Shares one load among the callers for each key, and keeps its value: all that ``SingleFlight`` and ``PromiseCache`` do.
package final class Flights<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    /// One load.
    package final class Flight: Sendable {
        fileprivate let work: Promise<Value>

        /// What callers take branches of: the work, or a shield around it.
        fileprivate let shared: Promise<Value>

        package let load: SharedLoad = SharedLoad()

        /// What an async body has returned although it was cancelled, for the caller who waited for it.
        package let lateValue: Locked<Value?> = Locked(nil)

        /// The value that the load has given, in time or late.
        package var value: Value? { work.value ?? lateValue.withLock { $0 } }

        fileprivate init(work: Promise<Value>, shared: Promise<Value>) {
            self.work = work
            self.shared = shared
        }
    }

    private let table: KeyTable
    private let retention: Retention
    private let lifetime: (@Sendable (Value) -> Interval)?
    private let finishesWork: Bool

    /// Makes flights that keep no values, unless they are given a `lifetime`.
    init(
        keeping retention: Retention = .none, for lifetime: (@Sendable (Value) -> Interval)? = nil,
        finishesWork: Bool = false
    ) {
        table = KeyTable(retention)
        self.retention = retention
        self.lifetime = lifetime
        self.finishesWork = finishesWork
    }

    /// Gives the value that is kept for `key`, or a branch of its flight, which `start` starts if there is none.
    ///
    /// `isSure` tells that the caller is inside a load which cannot return before it has this result.
    package func run(
        _ key: Key, isSure: Bool = false, file: StaticString, line: UInt, start: (Flight) -> Promise<Value>
    ) -> (result: Promise<Value>, flight: Flight?) {
        guard retention.isValid else { return (Promise(error: PromiseError.badInput, file: file, line: line), nil) }
        while true {
            let found = table.lookUp(key)
            if let fresh = found.contents.kept(for: .zero) {
                return (.value(value(of: fresh), file: file, line: line), nil)
            }
            let stale = found.contents.kept(for: retention.whileRevalidating)

            if let flight = flight(in: found) {
                let phase = flight.work.box.phase
                if let stale, phase == .open { return (.value(value(of: stale), file: file, line: line), nil) }
                if !phase.isMarked, let own = join(flight, isSure: isSure, file: file, line: line) {
                    return (fallingBack(own, on: found.entry), flight)
                }
                // It has settled or been cancelled, and the thread that did that has yet to say so.
                land(flight, in: found.entry)
            } else if let (own, flight) = takeOff(found, isSure: isSure && stale == nil, file: file, line: line, start)
            {
                guard let stale else { return (fallingBack(own, on: found.entry), flight) }
                // A refresh keeps `own` as its consumer. So it cannot be cancelled, and an error that no later caller
                // sees is reported.
                return (.value(value(of: stale), file: file, line: line), nil)
            }
        }
    }

    /// The fresh value for `key`.
    package func peek(_ key: Key) -> Value? {
        guard let kept = table.lookUp(key).contents.kept(for: .zero) else { return nil }
        return value(of: kept)
    }

    /// Puts in a value for `key`, or forgets the key. A flight that is under way still serves its callers.
    func set(_ value: Value?, for key: Key) {
        let contents = KeyTable.Contents(kept: value.flatMap(keep))
        while !table.replace(table.lookUp(key), with: contents) {}
    }

    func removeAll() {
        table.removeAll()
    }

    func cancel(_ key: Key) {
        flight(in: table.lookUp(key))?.work.cancel()
    }

    // Sound, both: only this class puts anything in its table.

    private func value(of kept: Kept) -> Value { unsafeDowncast(kept, to: Kept.Of<Value>.self).value }

    private func flight(in found: KeyTable.Lookup) -> Flight? {
        guard let load = found.contents.load else { return nil }
        return unsafeDowncast(load, to: Flight.self)
    }

    /// Wraps a value that has just arrived, or returns `nil` if it is of no use. It calls the user's code.
    private func keep(_ value: Value) -> Kept? {
        guard retention.isValid, let lifetime = lifetime?(value), max(lifetime, retention.grace) > .zero else {
            return nil
        }
        return Kept.Of(value, expiry: currentTimekeeper.now + lifetime)
    }

    /// Gives a caller's own promise of `flight`, or `nil` if that has settled or been cancelled.
    private func join(_ flight: Flight, isSure: Bool, file: StaticString, line: UInt) -> Promise<Value>? {
        switch SharedLoad.current?.join(flight.load, isSure: isSure) {
        case nil:
            return flight.shared.branchIfPending(file: file, line: line)
        case .waits(let wait):
            let own = flight.shared.branchIfPending(file: file, line: line)
            if let own { own.box.observe(claims: false, wait.end) } else { wait.end() }
            return own
        case .closesRing(let isSure):
            guard flight.work.box.phase == .open else { return nil }
            if isSure { return Promise(error: PromiseError.returnedSelf, file: file, line: line) }
            return watch(flight, file: file, line: line)
        }
    }

    /// Waits for a flight that may be waiting for this caller, without a claim that would keep the ring alive.
    private func watch(_ flight: Flight, file: StaticString, line: UInt) -> Promise<Value> {
        let origin = Origin(.branch, file: file, line: line)
        let watcher = Promise<Value>(origin: origin)
        watcher.box.begin(following: flight.shared.box, claims: false)
        // The flight's other callers may leave. To this one, whom nobody has cancelled, that is a failure.
        return watcher.step(at: origin, .recovery(.allErrors)) { [work = flight.work.box] outcome in
            if work.isMarked { throw PromiseError.returnedSelf }
            return .settle(outcome)
        }
    }

    /// Starts a flight and gives a branch of it, or returns `nil` if another thread has changed the key.
    private func takeOff(
        _ found: KeyTable.Lookup, isSure: Bool, file: StaticString, line: UInt, _ start: (Flight) -> Promise<Value>
    ) -> (Promise<Value>, Flight)? {
        let work = Promise<Value>(origin: Origin(file: file, line: line))
        work.box.begin(waitingFor: .work)
        let flight = Flight(work: work, shared: finishesWork ? work.shielded(file: file, line: line) : work)
        work.onSettled { [weak self, weak flight, weak entry = found.entry] _ in
            if let flight, let entry { self?.land(flight, in: entry) }
        }
        // The caller's claim comes before the flight is shared, so that no other caller's leaving can cancel it.
        guard let own = join(flight, isSure: isSure, file: file, line: line),
            table.replace(found, with: KeyTable.Contents(load: flight, kept: found.contents.kept))
        else {
            Drain.run(from: work.box.discard())
            return nil
        }
        let inner = Environment(load: flight.load).run { start(flight) }
        withExtendedLifetime(inner) { Drain.run(from: work.box.adopt(inner.box)) }
        return (own, flight)
    }

    private func land(_ flight: Flight, in entry: KeyTable.Entry) {
        table.finish(flight, of: entry, with: flight.work.value.flatMap(keep))
    }

    /// Has a failure give the value that `entry` keeps by then, if that is recent enough.
    private func fallingBack(_ own: Promise<Value>, on entry: KeyTable.Entry) -> Promise<Value> {
        guard retention.ifError > .zero else { return own }
        return own.step(at: own.box.origin, .recovery(.allErrorsExceptCancellation)) { [self] outcome in
            guard let rejection = outcome.rejection, let kept = table.use(entry).kept(for: retention.ifError) else {
                return .settle(outcome)
            }
            rejection.excuse()
            return .settle(.success(value(of: kept)))
        }
    }
}
