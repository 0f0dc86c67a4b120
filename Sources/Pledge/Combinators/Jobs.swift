/// Work that is started one job at a time.
struct Jobs<Value: Sendable> {
    let executor: Executor

    /// Starts the next job, or returns `nil` if there is none. Call it on `executor`, one call at a time.
    let startNext: () throws -> Promise<Value>?

    init<Items: Sequence & Sendable>(_ items: Items, _ handler: Handler<Items.Element, some Thenable<Value>>) {
        var iterator: Items.Iterator?
        executor = handler.executor
        startNext = {
            if iterator == nil { iterator = items.makeIterator() }
            return try iterator?.next().map(handler.call)?.asPromise()
        }
    }

    init(_ iterator: some IteratorProtocol<some Thenable<Value>>) {
        var iterator = iterator
        executor = .inline
        startNext = { iterator.next()?.asPromise() }
    }
}
