import Dispatch

let serialQueue = DispatchQueue(label: "benchmark")

/// The name of the baseline that most workloads are compared with.
let bareHop = "queue.async hop"

private func hop(on queue: DispatchQueue, _ value: Int, until length: Int, _ finish: @escaping @Sendable (Int) -> Void)
{
    if value == length { finish(value) } else { queue.async { hop(on: queue, value + 1, until: length, finish) } }
}

private actor Relay {
    nonisolated func pass(_ value: Int, until length: Int, _ finish: @escaping @Sendable (Int) -> Void) {
        if value == length { return finish(value) }
        serialQueue.async { Task { await self.add(to: value, until: length, finish) } }
    }

    private func add(to value: Int, until length: Int, _ finish: @escaping @Sendable (Int) -> Void) {
        pass(value + 1, until: length, finish)
    }
}

/// Keeps `count` closures and then calls them, sharing nothing with any other thread.
private func closuresInAnArray(_ count: Int) -> Int {
    let tally = Tally()
    let closures = (0..<count).map { index in { tally.add(index < count ? 1 : 0) } }
    for closure in closures { closure() }
    return tally.value
}

/// The toolchain's own ways to do the same jobs.
let baselines = chainBaselines + asyncBaselines + limitBaselines

private let chainBaselines = [
    Workload(bareHop) { count in
        inChains(count) { length in awaitResult { hop(on: serialQueue, 0, until: length, $0) } }
    },
    Workload("main queue hop") { count in
        inChains(count) { length in awaitResult { hop(on: .main, 0, until: length, $0) } }
    },
    Workload("continuation") { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count {
                sum += await withUnsafeContinuation { next in serialQueue.async { next.resume(returning: 1) } }
            }
            return sum
        }
    },
    Workload("Task chain") { count in
        inChains(count) { length in
            awaitTask {
                await (0..<length).reduce(Task { 0 }) { previous, _ in Task { await previous.value + 1 } }.value
            }
        }
    },
    Workload("a queue, then an actor, by hand") { count in
        inChains(count) { length in awaitResult { Relay().pass(0, until: length, $0) } }
    },
    Workload("TaskGroup") { count in
        awaitTask {
            await withTaskGroup(of: Int.self) { group in
                for _ in 0..<count { group.addTask { 1 } }
                return await group.reduce(0, +)
            }
        }
    },
    Workload("closures in an array", run: closuresInAnArray),
    Workload("two threads, an array each", against: "closures in an array", run: onTwoThreads(closuresInAnArray)),
]
