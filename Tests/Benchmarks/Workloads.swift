import Pledge

/// Joins pending promises, fulfils each with 1, and returns the join's value.
private func joining(_ count: Int, _ join: ([Promise<Int>]) -> Promise<Int>) -> Int {
    let inputs = (0..<count).map { _ in Promise<Int>.pending() }
    let joined = join(inputs.map { $0.promise })
    for input in inputs { input.resolver.fulfill(1) }
    return joined.value ?? 0
}

private func handlersOnOnePromise(_ count: Int) -> Int {
    let (promise, resolver) = Promise<Int>.pending()
    let tally = Tally()
    for _ in 0..<count { promise.pipe { tally.add((try? $0.get()) ?? 0) } }
    resolver.fulfill(1)
    return tally.value
}

/// All the items belong to one join, promise or scope, so a cost that is worse than linear shows as their count grows.
let growingWorkloads = [
    Workload("when over pending inputs", against: "TaskGroup") { count in
        joining(count) { when(fulfilled: $0).map(on: nil) { $0.reduce(0, +) } }
    },
    Workload("when(resolved:) over pending inputs", against: "TaskGroup") { count in
        joining(count) { when(resolved: $0).asPromise().map(on: nil) { try $0.reduce(0) { try $0 + $1.get() } } }
    },
    Workload("race over pending inputs", against: "TaskGroup") { count in joining(count) { race($0) } * count },
    Workload("when(concurrently: 4), settled jobs", against: "TaskGroup") { count in
        when(fulfilled: 0..<count, concurrently: 4, on: nil) { _ in Promise.value(1) }.value?.reduce(0, +) ?? 0
    },
    Workload("thenMap, settled jobs", against: "TaskGroup") { count in
        Promise.value(0..<count).thenMap(on: nil) { _ in Promise.value(1) }.value?.reduce(0, +) ?? 0
    },
    Workload("handlers on one promise", against: bareHop, run: handlersOnOnePromise),
    Workload("members of a scope that is cancelled", against: bareHop) { count in
        let (scope, tally) = (CancellationScope(), Tally())
        for _ in 0..<count { _ = Promise<Int>.never.ensure(on: nil) { tally.add(1) }.cancelled(with: scope) }
        scope.cancel()
        return tally.value
    },
]

private let parallelWorkloads = [
    Workload("two threads, a chain each", against: "a map link", isSteady: false, run: onTwoThreads(inlineMaps)),
    Workload(
        "two threads, handlers each", against: "handlers on one promise", isSteady: false,
        run: onTwoThreads(handlersOnOnePromise)),
]

let workloads =
    linkWorkloads + requestWorkloads + growingWorkloads + parallelWorkloads + asyncWorkloads + limitWorkloads
    + jobWorkloads
