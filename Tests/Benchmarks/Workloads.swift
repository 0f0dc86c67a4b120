import Dispatch
import PledgeAdapters

/// Builds a chain while it is pending, settles it, and returns its value.
private func runChain(_ length: Int, link: (Promise<Int>) -> Promise<Int>) -> Int {
    let (root, resolver) = Promise<Int>.pending()
    let end = (0..<length).reduce(root) { promise, _ in link(promise) }
    resolver.fulfill(0)
    return end.value ?? awaitResult { finish in end.pipe { finish((try? $0.get()) ?? 0) } }
}

private func inlineChains(_ count: Int) -> Int {
    inChains(count) { runChain($0) { $0.map(on: nil) { $0 + 1 } } }
}

/// Builds chains on the caller's actor, with `link` written there.
private func runChains(
    _ count: Int, isolation: isolated (any Actor)? = #isolation, link: (Promise<Int>) -> Promise<Int>
) async throws -> Int {
    var sum = 0
    for _ in 0..<count / 100 {
        let (root, resolver) = Promise<Int>.pending()
        let end = (0..<100).reduce(root) { promise, _ in link(promise) }
        resolver.fulfill(0)
        sum += try await end.async()
    }
    return sum
}

private actor Worker {
    private let increment = 1

    func run(_ count: Int) async throws -> Int {
        try await runChains(count) { $0.map { $0 + self.increment } }
    }
}

private func handlersOnOnePromise(_ count: Int) -> Int {
    let (promise, resolver) = Promise<Int>.pending()
    let tally = Tally()
    for _ in 0..<count { promise.pipe { tally.add((try? $0.get()) ?? 0) } }
    resolver.fulfill(1)
    return tally.value
}

let workloads = [
    Workload("make, pipe, fulfil", against: "queue.async hop") { count in
        let tally = Tally()
        for _ in 0..<count {
            let (promise, resolver) = Promise<Int>.pending()
            promise.pipe { tally.add((try? $0.get()) ?? 0) }
            resolver.fulfill(1)
        }
        return tally.value
    },
    Workload("make, done(on: nil), fulfil", against: "queue.async hop") { count in
        let tally = Tally()
        for _ in 0..<count {
            let (promise, resolver) = Promise<Int>.pending()
            _ = promise.done(on: nil) { tally.add($0) }
            resolver.fulfill(1)
        }
        return tally.value
    },
    Workload("map(on: nil) chain", against: "queue.async hop", run: inlineChains),
    Workload("map(on: queue) chain", against: "queue.async hop") { count in
        inChains(count) { runChain($0) { $0.map(on: serialQueue) { $0 + 1 } } }
    },
    Workload("then(on: queue) chain", against: "queue.async hop") { count in
        inChains(count) { runChain($0) { $0.then(on: serialQueue) { Promise.value($0 + 1) } } }
    },
    Workload("map chain on the main actor", against: "main queue hop") { count in
        awaitTask { @MainActor in try await runChains(count) { $0.map { $0 + 1 } } }
    },
    Workload("map chain on another actor", against: "Task chain") { count in
        awaitTask { try await Worker().run(count) }
    },
    Workload("async() of a queued promise", against: "continuation") { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await Promise { seal in serialQueue.async { seal.fulfill(1) } }.async() }
            return sum
        }
    },
    Workload("when over pending inputs", against: "TaskGroup") { count in
        let inputs = (0..<count).map { _ in Promise<Int>.pending() }
        let all = when(fulfilled: inputs.map { $0.promise })
        for input in inputs { input.resolver.fulfill(1) }
        return all.value?.reduce(0, +) ?? 0
    },
    Workload("when(concurrently: 4), settled jobs", against: "TaskGroup") { count in
        when(fulfilled: 0..<count, concurrently: 4, on: nil) { _ in Promise.value(1) }.value?.reduce(0, +) ?? 0
    },
    Workload("handlers on one promise", against: "queue.async hop", run: handlersOnOnePromise),
    Workload("two threads, a chain each", against: "map(on: nil) chain", run: onTwoThreads(inlineChains)),
    Workload("two threads, handlers each", against: "handlers on one promise", run: onTwoThreads(handlersOnOnePromise)),
]
