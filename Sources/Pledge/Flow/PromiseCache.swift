import Dispatch

/// A ``SingleFlight`` that keeps its values, for a time and up to a number.
///
/// ```swift
/// let images = PromiseCache<URL, Data>(lifetime: .seconds(300), capacity: 100)
/// let image = images.run(url) { download(url) }
/// ```
///
/// Failures are not kept. When it is full, the value that was used least recently goes. It sets no timers: a value that
/// is past all use is freed as newer ones arrive.
///
/// While an old value can be given, a key whose load has failed starts no other for a second. A refresh that outlasts its
/// span is cancelled by the next call.
@_fixed_layout
public final class PromiseCache<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    @usableFromInline package let flights: Flights<Key, Value>

    /// A span is `nil` if it was negative.
    private init(
        _ capacity: Int, _ whileRevalidating: Interval?, _ ifError: Interval?,
        lifetime: @escaping @Sendable (Value) -> Nanoseconds
    ) {
        let problem =
            BadArgument("the cache's capacity", capacity, atLeast: 1)
            ?? BadArgument("the cache's staleWhileRevalidate", span: whileRevalidating)
            ?? BadArgument("the cache's staleIfError", span: ifError)
        let retention = Retention(
            capacity: capacity, whileRevalidating: whileRevalidating ?? .zero, ifError: ifError ?? .zero)
        flights = Flights(retention, problem: problem, lifetime: lifetime)
    }

    /// Makes a cache that keeps each value for `lifetime` from its arrival.
    ///
    /// With a capacity below 1 or a negative stale span, every load fails with ``PromiseError/badInput``.
    ///
    /// - Parameters:
    ///   - lifetime: How long a value is fresh.
    ///   - capacity: The most values to keep.
    ///   - staleWhileRevalidate: For this long after its expiry, a caller gets the old value at once, and one refresh
    ///     starts. If that fails with nobody waiting for it, the error is reported.
    ///   - staleIfError: For this long after its expiry, a load that fails gives the old value, unless its error is
    ///     not retriable.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        lifetime: Duration, capacity: Int = .max, staleWhileRevalidate: Duration = .zero, staleIfError: Duration = .zero
    ) {
        self.init(capacity, Interval(validating: staleWhileRevalidate), Interval(validating: staleIfError)) {
            [lifetime = Nanoseconds(signed: lifetime)] _ in lifetime
        }
    }

    /// Makes a cache on every system, whose values never expire unless you give a lifetime.
    @_disfavoredOverload
    public convenience init(
        lifetime: DispatchTimeInterval = .never, capacity: Int = .max,
        staleWhileRevalidate: DispatchTimeInterval = .seconds(0), staleIfError: DispatchTimeInterval = .seconds(0)
    ) {
        self.init(capacity, Interval(validating: staleWhileRevalidate), Interval(validating: staleIfError)) {
            [lifetime = Nanoseconds(signed: lifetime)] _ in lifetime
        }
    }

    /// Makes a cache in which each value says how long it is fresh, as a token does.
    ///
    /// `lifetimeOf` runs on the thread that provides the value. A negative duration means that it expired that long ago.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        capacity: Int = .max, staleWhileRevalidate: Duration = .zero, staleIfError: Duration = .zero,
        lifetimeOf: @escaping @Sendable (Value) -> Duration
    ) {
        self.init(capacity, Interval(validating: staleWhileRevalidate), Interval(validating: staleIfError)) {
            Nanoseconds(signed: lifetimeOf($0))
        }
    }

    /// Makes a cache in which each value says how long it is fresh, on every system.
    @_disfavoredOverload
    public convenience init(
        capacity: Int = .max, staleWhileRevalidate: DispatchTimeInterval = .seconds(0),
        staleIfError: DispatchTimeInterval = .seconds(0),
        lifetimeOf: @escaping @Sendable (Value) -> DispatchTimeInterval
    ) {
        self.init(capacity, Interval(validating: staleWhileRevalidate), Interval(validating: staleIfError)) {
            Nanoseconds(signed: lifetimeOf($0))
        }
    }

    /// Gives the value that is kept for `key`, joins the work for it, or has `body` start that, as a `then` handler.
    ///
    /// Each caller gets a promise of its own, which is fulfilled already if the value was kept. Cancelling it affects
    /// that caller alone; the work is cancelled when the last caller leaves.
    ///
    /// The work waits in queues at the highest `priority` of its callers: `.medium` unless given, or inside another load that
    /// load's.
    ///
    /// - Complexity: O(1), amortized.
    @inlinable
    public func run<U: Thenable<Value>>(
        _ key: Key, priority: TaskPriority? = nil, file: StaticString = #fileID, line: UInt = #line,
        isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
    ) -> Promise<Value> {
        run(key, priority: priority, file: file, line: line) { PromiseHandler(isolation: isolation, body) }
    }

    /// Gives the value for `key`, joins the work for it, or has `body` start that on `dispatcher`, or at once if `nil`.
    @inlinable
    public func run<U: Thenable<Value>>(
        _ key: Key, priority: TaskPriority? = nil, on dispatcher: (any Dispatcher)?,
        flags: DispatchWorkItemFlags? = nil,
        file: StaticString = #fileID, line: UInt = #line, _ body: @escaping @Sendable () throws -> U
    ) -> Promise<Value> {
        run(key, priority: priority, file: file, line: line) { PromiseHandler(on: dispatcher, flags: flags, body) }
    }

    /// The handler is made inside the load, whose environment it must have.
    @inlinable
    func run<U: Thenable<Value>>(
        _ key: Key, priority: TaskPriority?, file: StaticString, line: UInt, handler: () -> PromiseHandler<Void, U>
    ) -> Promise<Value> {
        if let value = peek(key) { return .value(value, file: file, line: line) }
        return flights.run(key, priority: priority, at: Origin(file: file, line: line)) {
            Promise(file: file, line: line).then(running: handler(), file: file, line: line)
        }
    }

    /// The fresh value for `key`, or `nil`. It starts no load, and counts as a use of the value.
    @inlinable
    public func peek(_ key: Key) -> Value? {
        flights.peek(key)
    }

    /// Keeps `value` for `key`. A load that is under way still serves its callers, but never overwrites this.
    @inlinable
    public func set(_ value: Value, for key: Key) {
        flights.set(.some(value), for: key)
    }

    /// Forgets the value for `key`, stale or not. Work that is under way for it still serves its callers, but is not kept
    /// or joined.
    public func invalidate(_ key: Key) {
        flights.set(nil, for: key)
    }

    /// Does what ``invalidate(_:)`` does, for every key.
    public func invalidateAll() {
        flights.removeAll()
    }
}
