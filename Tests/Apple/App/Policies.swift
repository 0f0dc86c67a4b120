import Foundation
import PledgeAsync

func queues(service: any Service, queue: PromiseQueue) {
    queue.run(priority: .low, id: "log in") { service.logIn() }.cauterize()
    queue.setPriority(.high, for: "log in")
    queue.pause()
    queue.resume()
    queue.idle().done { print(queue.waitingCount, queue.runningCount) }
}

func caches(user: User) {
    let users = PromiseCache<String, User>(
        lifetime: .seconds(60), capacity: 100, staleWhileRevalidate: .seconds(30), staleIfError: .seconds(600))
    users.set(user, for: user.name)
    _ = users.peek(user.name)
    _ = PromiseCache<String, Int>(capacity: 1, lifetimeOf: { .seconds($0) })
}

func batchers(service: any Service) {
    PromiseBatcher<String, User>(maxSize: 50, window: .milliseconds(10)) { names in
        service.user(token: names[0]).map { [$0.name: $0] }
    }.run("me").cauterize()
    _ = PromiseBatcher<String, User>(maxSize: 50, window: .milliseconds(10), on: .global()) { names in
        service.user(token: names[0]).map { [$0.name: $0] }
    }
}

func errors(service: any Service, data: Promise<Data>) {
    retry(attempts: 3, backoff: .exponential(.seconds(1)).within(.seconds(30))) { data }
        .decode(User.self)
        .mapError { _ in ServiceError.offline }
        .mapError(on: .global()) { $0 }
        .cauterize()
}

func reports(settings: PledgeConfiguration) {
    settings.logHandler = { (event: LogEvent) in
        switch event {
        case .unhandledRejection(let error, let file, let line): print(error, file, line)
        case .settled(let label, let result, let seconds): print(label, result, seconds)
        case .stalled(let trace): print(trace)
        default: print(event.description)
        }
    }
}

struct Throttled: RetriableError {
    let isRetriable = true
    let retryAfter: Double? = 1
}

func sharedPolicies(cache: PromiseCache<Int, Int>) async throws -> Int {
    let batcher = PromiseBatcher<Int, Int>(maxSize: 9, window: .seconds(1), concurrently: 1) { _ async throws in
        throw Throttled()
    }
    batcher.flush()
    return try await cache.value(for: 0, priority: .high) {
        try await withRetry(attempts: 2, backoff: .retryAfter(otherwise: .constant(.seconds(1)), ceiling: .seconds(9)))
        {
            try await batcher.value(for: 0)
        }
    }
}

func limits(hosts: AsyncStream<String>) async throws {
    let requests = PromiseQueue(limits: [
        .concurrently(2).perKey, .starts(1, per: .seconds(1)), .cost(100, per: .seconds(60)),
        .retryAfter(ceiling: .seconds(60)), .breaker(failures: 5, for: .seconds(30)).perKey,
    ])
    let saves = LatestFlight(debounce: .seconds(1), maxWait: .seconds(10), finishesWork: true)
    try await hosts.forEach(concurrently: 4, inOrder: true) { host in
        try await requests.perform(key: host, cost: host.count) { host }
    } then: { host in
        requests.enqueue(key: host) { print(host) }
        saves.enqueue { print(host) }
    }
    try await saves.flush().async()
}
