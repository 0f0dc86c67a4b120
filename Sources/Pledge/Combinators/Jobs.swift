/// Work that is started one job at a time, with a limit on how many are under way.
struct Jobs<Value: Sendable> {
    private let placement: Placement

    /// How many jobs there are, if that is known without reading them.
    private let count: Int?

    /// Starts the next job, or returns `nil` if there is none. Call it on `placement`, one call at a time.
    private let startNext: () throws -> Promise<Value>?

    init<Items: Sequence & Sendable>(_ items: Items, _ handler: PromiseHandler<Items.Element, some Thenable<Value>>) {
        var iterator: Items.Iterator?
        placement = handler.placement
        count = (items as? any RandomAccessCollection)?.count
        startNext = {
            if iterator == nil { iterator = items.makeIterator() }
            return try iterator?.next().map(handler.call)?.asPromise()
        }
    }

    init(_ iterator: some IteratorProtocol<some Thenable<Value>>) {
        var iterator = iterator
        placement = .inline
        count = nil
        startNext = { iterator.next()?.asPromise() }
    }

    func values(limit: Int, losers: Losers, file: StaticString, line: UInt) -> Promise<[Value]> {
        collect(limit: limit, losers: losers, origin: Origin(.when, file: file, line: line)) { $0.value }
    }

    func results(limit: Int, file: StaticString, line: UInt) -> Promise<[Result<Value, any Error>]> {
        collect(limit: limit, losers: .cancel, origin: Origin(.when, file: file, line: line)) { $0.settledResult }
    }

    /// Gives what `take` finds in each job, in order. A job in which it finds nothing rejects the result.
    private func collect<Item>(
        limit: Int, losers: Losers, origin: Origin, take: @escaping @Sendable (Box<Value>) -> Item?
    ) -> Promise<[Item]> {
        if let problem = BadArgument("concurrently", limit, atLeast: 1) {
            return Promise(error: problem.reported(at: origin), origin: origin)
        }
        let promise = Promise<[Item]>(origin: origin)
        let items = Locked<[Item?]>([])
        let join = Join(promise.box, cancelsLosers: losers == .cancel) { job, index in
            // Sound: every input comes from the pump below.
            guard let item = take(unsafeDowncast(job, to: Box<Value>.self)) else { return true }
            items.withLock { items in
                while items.count < index { items.append(nil) }
                if items.count == index { items.append(item) } else { items[index] = item }
            }
            return false
        } conclude: { [box = promise.box] _, failure in
            failure == nil ? box.seal(.success(items.withLock { $0 }.map { $0! })) : box.settle(asWinner: failure)
        }
        let pump = Pump(feeding: join, limit: limit, count: count, on: placement) { [startNext] kept in
            let job: Promise<Value>?
            do { job = try startNext() } catch { job = Promise(error: error, origin: origin) }
            kept = job
            return job?.box
        }
        pump.start()
        return promise
    }
}
