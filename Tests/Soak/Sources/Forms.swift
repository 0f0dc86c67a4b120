import PledgeAsync

/// One way to use Pledge. Given a number, it must give that number back, or fail as work that is cut off may.
struct Form: Sendable {
    let name: String
    let run: @Sendable (_ number: Int, isolated (any Actor)?) async throws -> Int

    init(_ name: String, run: @escaping @Sendable (_ number: Int, isolated (any Actor)?) async throws -> Int) {
        self.name = name
        self.run = run
    }

    init(_ name: String, promise: @escaping @Sendable (_ number: Int) -> Promise<Int>) {
        self.init(name) { number, _ in try await promise(number).timeout(moment() * 4).async() }
    }
}

// Every task uses the same tools, in both forms.
private let queue = PromiseQueue(concurrently: 2, starts: 4, per: .milliseconds(1))
private let hosts = PromiseQueue(limits: [
    .concurrently(3), .cost(8, per: .milliseconds(1)), .concurrently(1).perKey,
    .retryAfter(ceiling: .milliseconds(1)).perKey, .breaker(failures: 1, for: .milliseconds(1)).perKey,
])
private let saves = LatestFlight(debounce: .microseconds(300), maxWait: .milliseconds(1), finishesWork: true)
private let latest = LatestFlight()
private let debounced = LatestFlight(debounce: .microseconds(200))
private let flight = SingleFlight<Int, Int>()
private let cache = PromiseCache<Int, Int>(
    lifetime: .milliseconds(2), capacity: 2, staleWhileRevalidate: .milliseconds(1), staleIfError: .milliseconds(2))
private let batcher = PromiseBatcher<Int, Int>(maxSize: 3, window: .microseconds(300), concurrently: 1) { keys in
    _ = try await work(0)
    return Dictionary(uniqueKeysWithValues: zip(keys, keys))
}
private let backoff = Backoff.exponential(.microseconds(100), jitter: 0.5)

private let jobs = Gauge("jobs of the queue", limit: 2)
private let runs = Gauge("runs of the flight", limit: 1)
private let jobsOfKeys = (0..<3).map { Gauge("jobs of key \($0)", limit: 1) }
private let savings = Gauge("runs that are finished", limit: 1)
private let resources = Gauge("open resources")
private let sideChains = Gauge("chains in scopes")

/// Each must be back at zero in the end.
let gauges = [jobs, runs, savings, resources, sideChains] + jobsOfKeys

private let asyncForms = [
    Form("withTimeout") { number, isolation in
        try await withTimeout(moment()) {
            isolation?.preconditionIsolated()
            return try await work(number)
        }
    },
    Form("withTimeout in a task that then ends") { number, _ in
        let result = await Task.detached { try await withTimeout(moment()) { try await work(number) } }.result
        try Task.checkCancellation()
        return try result.get()
    },
    Form("withTimeout around a stream") { number, _ in
        let rows = try await withTimeout(moment() * 2) {
            await AsyncStream { try? await Task.sleep(for: moment() / 4) }.prefix(3).reduce(0) { count, _ in count + 1 }
        }
        try Task.checkCancellation()
        return rows == 3 ? number : -1
    },
    Form("withRetry") { number, _ in try await withRetry(attempts: 3, backoff: backoff) { try await work(number) } },
    Form("PromiseQueue.perform") { number, _ in
        try await queue.perform { try await jobs.during { try await work(number) } }
    },
    Form("PromiseQueue.perform with every limit") { number, _ in
        try await hosts.perform(key: number, cost: number) {
            try await jobsOfKeys[number].during { try await work(number) }
        }
    },
    Form("forEach over a stream") { number, _ in
        var seen: [Int] = []
        let rows = AsyncStream { try? await Task.sleep(for: moment() / 4) }.prefix(3)
        try await rows.forEach(concurrently: 2, inOrder: true) {
            try await work(number)
        } then: {
            seen.append($0)
        }
        return seen == [number, number, number] ? number : -1
    },
    Form("LatestFlight.perform") { number, _ in
        try await latest.perform { try await runs.during { try await work(number) } }
    },
    Form("LatestFlight.perform, debounced") { number, _ in try await debounced.perform { try await work(number) } },
    Form("SingleFlight.value") { number, _ in try await flight.value(for: number) { try await work(number) } },
    Form("PromiseCache.value") { number, _ in try await cache.value(for: number) { try await work(number) } },
    Form("PromiseBatcher.value") { number, _ in try await batcher.value(for: number) },
    Form("a load that waits in the queue at its callers' priority") { number, _ in
        try await cache.value(for: number, priority: Bool.random() ? .low : .high) {
            try await queue.perform { try await jobs.during { try await work(number) } }
        }
    },
    Form("flush, invalidate and set beside their callers") { number, _ in
        async let value = batcher.value(for: number)
        batcher.flush()
        if Bool.random() { cache.invalidate(number) } else { cache.set(number, for: number) }
        return try await value
    },
    Form("map(concurrently:)") { number, _ in
        try await (0..<3).map(concurrently: 2) { try await work($0) } == [0, 1, 2] ? number : -1
    },
    Form("withResource(open:close:)") { number, _ in
        try await withResource(
            open: {
                try await withTimeout(moment()) {
                    try? await Task.sleep(for: moment())
                    resources.raise()
                }
            }, close: { resources.lower() }, { try await work(number) })
    },
    Form("the README's nesting") { number, _ in
        try await withRetry(attempts: 3, backoff: backoff) {
            try await queue.perform {
                try await withTimeout(moment()) { try await jobs.during { try await work(number) } }
            }
        }
    },
]

private let promiseForms = [
    Form("timeout") { promisedWork($0).timeout(moment()) },
    Form("async closures in a chain") { number in Promise { try await work(number) }.asyncMap { try await work($0) } },
    Form("the README's chain") { number in
        promisedWork(number).then { promisedWork($0) }.timeout(moment() * 2).get { @MainActor _ in }
    },
    Form("retry") { number in retry(attempts: 3, backoff: backoff) { promisedWork(number).timeout(moment()) } },
    Form("race") { race(promisedWork($0), promisedWork($0), losers: .cancel) },
    Form("PromiseQueue.run") { number in queue.run { jobs.during { promisedWork(number) }.timeout(moment()) } },
    Form("PromiseQueue.enqueue") { number in
        hosts.enqueue(key: number) { try await jobsOfKeys[number].during { try await work(number) } }
    },
    Form("LatestFlight.enqueue and flush") { number in
        let save = saves.enqueue { try await savings.during { try await work(number) } }
        save.pipe { _ in }
        return Bool.random() ? save : saves.flush().map { number }
    },
    Form("LatestFlight.run") { number in latest.run { runs.during { promisedWork(number) } } },
    Form("SingleFlight.run") { number in flight.run(number) { promisedWork(number) } },
    Form("PromiseCache.run") { number in cache.run(number) { promisedWork(number) } },
    Form("PromiseBatcher.run") { batcher.run($0) },
    Form("when(fulfilled:concurrently:)") { number in
        when(fulfilled: 0..<3, concurrently: 2) { promisedWork($0) }.map { $0 == [0, 1, 2] ? number : -1 }
    },
    Form("withResource(acquire:release:)") { number in
        withResource(
            acquire: { after(moment()).done { resources.raise() } }, release: { Guarantee.value(resources.lower()) },
            { promisedWork(number) })
    },
    Form("withCancellationScope") { number in
        withCancellationScope { scope in
            sideChains.during { Promise<Int>.never }.cauterize().cancelled(with: scope)
            return promisedWork(number)
        }
    },
]

let forms = asyncForms + promiseForms
