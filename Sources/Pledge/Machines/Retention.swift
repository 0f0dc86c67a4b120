/// What a `LoadTable` keeps, and for how long.
@usableFromInline
struct Retention: Sendable {
    @usableFromInline let capacity: Int

    /// How long after its expiry a value is given while it is refreshed, and in place of an error.
    @usableFromInline let whileRevalidating: Nanoseconds
    @usableFromInline let ifError: Nanoseconds

    /// Whether a load goes on when its last caller has left.
    @usableFromInline let finishesWork: Bool

    init(
        capacity: Int = .max, whileRevalidating: Interval = .zero, ifError: Interval = .zero, finishesWork: Bool = false
    ) {
        self.capacity = capacity
        self.whileRevalidating = Nanoseconds(whileRevalidating)
        self.ifError = Nanoseconds(ifError)
        self.finishesWork = finishesWork
    }

    /// How long after its expiry a value is of any use.
    @usableFromInline var grace: Nanoseconds { max(whileRevalidating, ifError) }
}
