// Each time parameter takes a `Duration` or a `DispatchTimeInterval`, and `.seconds(10)` could be either.

import Dispatch
import PledgeAsync

func timeouts(api: any API, duration: Duration, interval: DispatchTimeInterval, count: Int) async throws {
    _ = try await withTimeout(.seconds(10)) { try await api.feed() }
    _ = try await withTimeout(.seconds(0.5)) { try await api.feed() }
    _ = try await withTimeout(.milliseconds(count)) { try await api.feed() }
    _ = try await withTimeout(duration) { try await api.feed() }
    _ = try await withTimeout(interval) { try await api.feed() }
    _ = try await withRetry(attempts: 3, backoff: .constant(.seconds(1)).within(.seconds(10))) { try await api.feed() }
}

func caches() {
    _ = PromiseCache<Int, User>()
    _ = PromiseCache<Int, User>(capacity: 10)
    _ = PromiseCache<Int, User>(lifetime: .seconds(10))
    _ = PromiseCache<Int, User>(lifetime: .seconds(10), staleWhileRevalidate: .seconds(10), staleIfError: .seconds(10))
    _ = PromiseCache<Int, User>(capacity: 10, lifetimeOf: { .seconds($0.id) })
    _ = PromiseCache<Int, User>(staleIfError: .seconds(10)) { _ in .seconds(10) }
}

func batchers(api: any API) {
    var awaiting = PromiseBatcher(maxSize: 50, window: .seconds(10)) { try await api.names(of: $0) }
    expect(&awaiting, is: PromiseBatcher<Int, String>.self)
    _ = PromiseBatcher<Int, String>(maxSize: 50, window: .seconds(10)) { ids in api.logIn().map { [ids[0]: $0] } }
    _ = PromiseBatcher<Int, String>(maxSize: 50, window: .seconds(10), on: .global()) { ids in
        api.logIn().map { [ids[0]: $0] }
    }
}

func limits(duration: Duration, interval: DispatchTimeInterval) {
    _ = PromiseQueue(limits: [
        .concurrently(16), .cost(90_000, per: .seconds(60)), .concurrently(2).perKey,
        .starts(1, per: .seconds(0.5)).perKey,
        .retryAfter(ceiling: duration).perKey, .breaker(failures: 5, for: interval).perKey,
    ])
    _ = LatestFlight(finishesWork: true)
    _ = LatestFlight(debounce: .seconds(1), maxWait: .seconds(10), finishesWork: true)
    _ = LatestFlight(debounce: duration, maxWait: duration)
    _ = LatestFlight(debounce: interval, maxWait: .seconds(10))
}
