extension Remainder {
    /// A guarantee that is fulfilled with the remainder. Traces call it `name`.
    package func end(called name: String, file: StaticString, line: UInt) -> Guarantee<Void> {
        guard !isSealed else { return Guarantee(file: file, line: line) }
        let (end, resolver) = Promise<Void>.pending(file: file, line: line)
        resolver.listens(for: name)
        // As an await, the wait is one that searches for rings and traces can follow.
        let awaits = Awaits(settling: end.box)
        _ = Await(self, among: awaits, isSure: true, hasDeadline: false, isCancelledWithBody: false) {
            resolver.fulfill(())
        }
        return Guarantee(wrapping: end)
    }
}
