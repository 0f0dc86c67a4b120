// What an await in another module may ask about a box that has failed.
extension AnyBox {
    /// The error of a rejected box, which then counts as handled.
    package final func observeError() -> (any Error)? { rejection?.observe() }

    /// Whether someone has cancelled the box, or work that it waited for.
    package final var hasMetCancellation: Bool {
        isMarked || rejection.map { $0.isCancellation || $0.stray == .relayed } == true
    }
}
