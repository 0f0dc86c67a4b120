/// A `LoadTable` under its lock: all that ``SingleFlight`` and ``PromiseCache`` do.
///
/// It is inlinable, as generic code that is not would spend most of its time looking up types.
@usableFromInline @_fixed_layout
package final class Flights<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    @usableFromInline typealias Table = LoadTable<Key, Value, Flight>

    /// What becomes of a new caller.
    @usableFromInline @frozen
    package enum Reception {
        case value(Value)
        case waits(for: Flight)
    }

    @usableFromInline let table: Locked<Table>
    @usableFromInline let problem: BadArgument?

    /// The user's code, or `nil` if no values are kept.
    @usableFromInline let lifetime: (@Sendable (Value) -> Nanoseconds)?
    private let retention: Retention

    init(_ retention: Retention, problem: BadArgument? = nil, lifetime: (@Sendable (Value) -> Nanoseconds)? = nil) {
        table = Locked(Table(retention))
        self.retention = retention
        self.problem = problem
        self.lifetime = problem == nil ? lifetime : nil
    }

    // MARK: Loads

    /// Gives `caller` a value or a load to wait for. If a load begins, `start` is called inside it, and must see that
    /// `finish` is. `box` will adopt that load, if it is a promise.
    @inlinable
    package func join(_ caller: Recipient, for key: Key, box: @autoclosure () -> AnyBox? = nil, start: (Flight) -> Void)
        throws
        -> Reception
    {
        if let problem { throw problem.reported(at: caller.origin) }
        let answer = table.withLock { [table] machine in
            machine.ask(for: key, caller) {
                Flight(for: caller, box: box()) { caller, flight in
                    table.withLock { $0.dismiss(caller, from: flight, of: key) }
                }
            }
        }
        switch answer {
        case .value(let value, let refresh):
            refresh?.start(start)
            return .value(value)
        case .joined(let flight):
            flight.raise(for: caller)
            return .waits(for: flight)
        case .started(let flight, let overdue):
            // The load that asks may have risen before the two were linked.
            flight.raise(for: caller)
            overdue?.stop()
            flight.start(start)
            return .waits(for: flight)
        case .ring:
            throw PromiseError.returnedSelf
        }
    }

    /// Ends an async load.
    @inlinable
    package func finish(_ flight: Flight, of key: Key, with result: Result<Value, any Error>) {
        switch result {
        case .success(let value): finish(flight, of: key, as: Box.fulfilled(value, at: flight.origin))
        case .failure(let error): finish(flight, of: key, as: flight.failure(error))
        }
    }

    /// Keeps the value or notes the failure, and gives each caller its outcome.
    @inlinable
    func finish(_ flight: Flight, of key: Key, as outcome: AnyBox) {
        // Sound: a load is fulfilled only with a value of this type.
        let ending: Table.Ending =
            outcome.isFulfilled
            ? .success(keep(unsafeDowncast(outcome, to: Box<Value>.self).settledValue))
            : outcome.rejection?.isRetriable.map(Table.Ending.failure) ?? .cancellation
        var dropped: Table.Dropped = []
        let verdict = table.withLock { $0.finish(flight, of: key, as: ending, dropped: &dropped) }
        let fallback = verdict.fallback.map { Box.fulfilled($0, at: flight.origin) }
        flight.answer(verdict.callers, with: outcome, fallback: fallback, wasRefresh: verdict.wasRefresh)
        withExtendedLifetime((dropped, ending)) {}
    }

    /// The promise face, for a load that `start` gives the promise of.
    @inlinable
    func run(_ key: Key, priority: TaskPriority?, at origin: Origin, start: () -> Promise<Value>) -> Promise<Value> {
        let promise = Promise<Value>(origin: origin)
        let caller = Recipient(settling: promise.box, priority: priority?.rawValue)
        do {
            let reception = try join(caller, for: key, box: Box<Value>(origin: origin)) { flight in
                flight.adopt {
                    let work = start()
                    return (work, work.box)
                } then: {
                    self.finish(flight, of: key, as: $0)
                }
            }
            switch reception {
            case .value(let value): promise.box.settle(.success(value))
            case .waits(let flight): caller.follow(flight)
            }
        } catch {
            promise.box.resolve(throwing: error)
        }
        return promise
    }

    func cancel(_ key: Key) {
        table.withLock { $0.cancel(key) }?.stop()
    }

    // MARK: Values

    /// The fresh value for `key`.
    @inlinable
    package func peek(_ key: Key) -> Value? {
        table.withLock { $0.freshValue(for: key) }
    }

    /// Puts in a value for `key`, or forgets the key. A load that is under way still serves its callers.
    @inlinable
    func set(_ value: Value?, for key: Key) {
        let kept = value.flatMap(keep)
        var dropped: Table.Dropped = []
        let overtaken = table.withLock { $0.set(kept, for: key, dropped: &dropped) }
        withExtendedLifetime((dropped, kept, overtaken)) {}
    }

    func removeAll() {
        _ = table.replace(with: Table(retention))
    }

    @inlinable
    func keep(_ value: Value) -> Table.Kept? {
        lifetime.map { Table.Kept(value, lifetime: $0(value)) }
    }
}
