import PledgeAsync

/// Cache hits go round this many keys, which all fit.
private let numbers = Array(0..<64)
private let addresses = numbers.map { "https://example.com/photos/\($0)/thumbnail" }

private func ones(_ count: Int) -> [Int] { Array(repeating: 1, count: count) }

private func filledCache<Key>(_ keys: [Key], _ cache: PromiseCache<Key, Int> = .init(capacity: 100)) -> PromiseCache<
    Key, Int
> {
    for key in keys { cache.set(1, for: key) }
    return cache
}

private func batcher() -> PromiseBatcher<Int, Int> {
    PromiseBatcher(maxSize: 100, window: .seconds(3_600)) { keys async in
        Dictionary(uniqueKeysWithValues: keys.map { ($0, 1) })
    }
}

/// What async code writes by hand in place of each form.
let asyncBaselines = [
    Workload("a count under a lock, and a task-local") { count in
        let turnstile = Turnstile(4)
        return awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await turnstile.count { try await one() } }
            return sum
        }
    },
    Workload("that count, on the main actor") { count in
        let turnstile = Turnstile(4)
        return awaitTask { @MainActor in
            var sum = 0
            for _ in 0..<count { sum += try await turnstile.count { try await one() } }
            return sum
        }
    },
    Workload("a line of continuations") { count in
        let turnstile = Turnstile(4)
        return inTasks(count, atATime: 100) { _ in await turnstile.pass(yieldingOne) }
    },
    Workload("a bare async call") { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await one() }
            return sum
        }
    },
    Workload("that call, on the main actor") { count in
        awaitTask { @MainActor in
            var sum = 0
            for _ in 0..<count { sum += try await one() }
            return sum
        }
    },
    Workload("a group with a sleeping child") { inATask($0) { _ in try await racingASleep() } },
    Workload("that group, on the main actor") { onTheMainActor($0) { _ in try await racingASleep() } },
    Workload("a group with a window of 4") { count in awaitTask { try await slidingAWindow(over: ones(count)) } },
    Workload("that window, on the main actor") { count in
        awaitTask { @MainActor in try await slidingAWindow(over: ones(count)) }
    },
    Workload("a dictionary in an actor") { count in
        let store = Store(keys: numbers)
        return awaitTask {
            var sum = 0
            for index in 0..<count { sum += await store.value(for: index & 63) ?? 0 }
            return sum
        }
    },
    Workload("that dictionary, with strings") { count in
        let store = Store(keys: addresses)
        return awaitTask {
            var sum = 0
            for index in 0..<count { sum += await store.value(for: addresses[index & 63]) ?? 0 }
            return sum
        }
    },
    Workload("that dictionary, from the main actor") { count in
        let store = Store(keys: numbers)
        return awaitTask { @MainActor in
            var sum = 0
            for index in 0..<count { sum += await store.value(for: index & 63) ?? 0 }
            return sum
        }
    },
    Workload("an actor with a stored Task") { count in
        let store = Store<Int>()
        return inATask(count) { try await store.value(for: $0) { 1 } }
    },
    Workload("that Task, with strings") { count in
        let store = Store<String>()
        return inATask(count) { try await store.value(for: "photos/\($0)/thumbnail") { 1 } }
    },
    Workload("that Task, from the main actor") { count in
        let store = Store<Int>()
        return onTheMainActor(count) { try await store.value(for: $0) { @MainActor in 1 } }
    },
    Workload("a task that yields once") { inTasks($0, atATime: 100) { _ in await yieldingOne() } },
]

let asyncWorkloads = [
    Workload("async: perform with a free place", against: "a count under a lock, and a task-local") { count in
        let queue = PromiseQueue(concurrently: 4)
        return awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await queue.perform { try await one() } }
            return sum
        }
    },
    Workload("async: perform on the main actor", against: "that count, on the main actor") { count in
        let queue = PromiseQueue(concurrently: 4)
        return awaitTask { @MainActor in
            var sum = 0
            for _ in 0..<count { sum += try await queue.perform { try await one() } }
            return sum
        }
    },
    Workload("async: 100 tasks through a width of 4", against: "a line of continuations", isSteady: false) { count in
        let queue = PromiseQueue(concurrently: 4)
        return inTasks(count, atATime: 100) { _ in try await queue.perform { await yieldingOne() } }
    },
    Workload("async: withRetry whose first attempt works", against: "a bare async call") { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await withRetry(attempts: 3) { try await one() } }
            return sum
        }
    },
    Workload("async: withRetry with a backoff", against: "a bare async call") { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count {
                sum += try await withRetry(attempts: 3, backoff: .exponential(.seconds(1))) { try await one() }
            }
            return sum
        }
    },
    Workload("async: withRetry on the main actor", against: "that call, on the main actor") { count in
        awaitTask { @MainActor in
            var sum = 0
            for _ in 0..<count { sum += try await withRetry(attempts: 3) { try await one() } }
            return sum
        }
    },
    Workload("async: withTimeout on work that ends first", against: "a group with a sleeping child", isSteady: false) {
        inATask($0) { _ in try await withTimeout(.seconds(10)) { try await one() } }
    },
    Workload("async: withTimeout on the main actor", against: "that group, on the main actor", isSteady: false) {
        onTheMainActor($0) { _ in try await withTimeout(.seconds(10)) { try await one() } }
    },
    Workload("async: map(concurrently: 4) over an array", against: "a group with a window of 4", isSteady: false) {
        count in
        awaitTask { try await ones(count).map(concurrently: 4) { $0 }.reduce(0, +) }
    },
    Workload("async: map over a lazy sequence", against: "a group with a window of 4", isSteady: false) { count in
        awaitTask { try await (0..<count).lazy.map { _ in 1 }.map(concurrently: 4) { $0 }.reduce(0, +) }
    },
    Workload("async: map on the main actor", against: "that window, on the main actor", isSteady: false) { count in
        awaitTask { @MainActor in try await ones(count).map(concurrently: 4) { $0 }.reduce(0, +) }
    },
    Workload("async: a hit, in a cache with a capacity", against: "a dictionary in an actor") { count in
        let cache = filledCache(numbers)
        return awaitTask {
            var sum = 0
            for index in 0..<count { sum += try await cache.value(for: index & 63) { 0 } }
            return sum
        }
    },
    Workload("async: a hit, with a lifetime too", against: "a dictionary in an actor") { count in
        let cache = filledCache(numbers, PromiseCache(lifetime: .seconds(3_600), capacity: 100))
        return awaitTask {
            var sum = 0
            for index in 0..<count { sum += try await cache.value(for: index & 63) { 0 } }
            return sum
        }
    },
    Workload("async: a hit, with strings", against: "that dictionary, with strings") { count in
        let cache = filledCache(addresses)
        return awaitTask {
            var sum = 0
            for index in 0..<count { sum += try await cache.value(for: addresses[index & 63]) { 0 } }
            return sum
        }
    },
    Workload("async: a hit on the main actor", against: "that dictionary, from the main actor") { count in
        let cache = filledCache(numbers)
        return awaitTask { @MainActor in
            var sum = 0
            for index in 0..<count { sum += try await cache.value(for: index & 63) { 0 } }
            return sum
        }
    },
    Workload("async: a miss", against: "an actor with a stored Task", isSteady: false) { count in
        let cache = PromiseCache<Int, Int>(capacity: 100)
        return inATask(count) { try await cache.value(for: $0) { 1 } }
    },
    Workload("async: a miss, with strings", against: "that Task, with strings", isSteady: false) { count in
        let cache = PromiseCache<String, Int>(capacity: 100)
        return inATask(count) { try await cache.value(for: "photos/\($0)/thumbnail") { 1 } }
    },
    Workload("async: a miss on the main actor", against: "that Task, from the main actor", isSteady: false) { count in
        let cache = PromiseCache<Int, Int>(capacity: 100)
        return onTheMainActor(count) { try await cache.value(for: $0) { 1 } }
    },
    Workload("async: a batched key, from a task of its own", against: "a task that yields once", isSteady: false) {
        count in
        let batcher = batcher()
        return inTasks(count, atATime: 100) { try await batcher.value(for: $0) }
    },
]

/// Memory stays flat over the first two, and the time for each task over the last.
let asyncMemoryWorkloads = [
    Workload("calls through every async form") { count in
        let (queue, latest) = (PromiseQueue(concurrently: 1), LatestFlight())
        let flight = SingleFlight<Int, Int>()
        return inATask(count) { _ in
            try await latest.perform {
                try await withRetry(attempts: 2) {
                    try await queue.perform {
                        try await withTimeout(.seconds(3_600)) { try await flight.value(for: 0) { 1 } }
                    }
                }
            }
        }
    },
    Workload("jobs that each enqueue the next") { count in
        let queue = PromiseQueue(concurrently: 2)
        @Sendable func enqueue(_ number: Int, _ finish: @escaping @Sendable (Int) -> Void) {
            _ = queue.run(on: serialQueue) {
                Promise.value(number == count ? finish(number) : enqueue(number + 1, finish))
            }
        }
        return awaitResult { enqueue(1, $0) }
    },
    Workload("waiting tasks, cancelled") { count in
        let queue = PromiseQueue(concurrently: 1)
        queue.pause()
        return awaitTask {
            let tasks = (0..<count).map { _ in Task { try await queue.perform { 0 } } }
            while queue.waitingCount < count { await Task.yield() }
            for task in tasks { task.cancel() }
            var sum = 0
            for task in tasks { sum += (try? await task.value) ?? 1 }
            return sum
        }
    },
].map { MemoryWorkload(workload: $0, count: 1_000_000) }
