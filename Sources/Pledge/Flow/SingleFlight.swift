/// Lets concurrent callers share one piece of work for each key.
///
/// ```swift
/// let downloads = SingleFlight<URL, Data>()
/// let image = downloads.run(url) { download(url) }
/// ```
///
/// Once the work has settled or been cancelled, the next caller starts it afresh. ``PromiseCache`` keeps the value.
@_fixed_layout
public final class SingleFlight<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    @usableFromInline package let flights: Flights<Key, Value>

    /// Makes an instance whose work is cancelled when its last caller leaves, unless `finishesWork` is true.
    ///
    /// Then it goes on, and later callers join it. Use that for work that must not stop halfway, such as the refresh of a
    /// token.
    public init(finishesWork: Bool = false) {
        flights = Flights(Retention(finishesWork: finishesWork))
    }

    /// Joins the work that is under way for `key`, or calls `body` at once to start it.
    ///
    /// Each caller gets a promise of its own, with the work's value or error. Cancelling it affects that caller alone;
    /// the work is cancelled when the last caller leaves, unless this instance finishes its work.
    ///
    /// The work waits in queues at the highest `priority` of its callers: `.medium` unless given, or inside another load that
    /// load's.
    @inlinable
    public func run(
        _ key: Key, priority: TaskPriority? = nil, file: StaticString = #fileID, line: UInt = #line,
        _ body: () throws -> some Thenable<Value>
    ) -> Promise<Value> {
        flights.run(key, priority: priority, at: Origin(file: file, line: line)) {
            do { return try body().asPromise() } catch { return Promise(error: error, file: file, line: line) }
        }
    }

    /// Cancels the work that is under way for `key`, for all its callers. The next caller starts afresh.
    public func cancel(_ key: Key) {
        flights.cancel(key)
    }
}
