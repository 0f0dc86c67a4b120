import PledgeAsync

/// Jobs that come and go, each with a key of its own, while `blocked` other keys wait for their limits.
private func passing(_ blocked: Int) -> @Sendable (Int) -> Int {
    let standing = Standing()
    return { count in
        let queue = standing.queue(blocked: blocked)
        return awaitTask {
            var sum = 0
            for key in 0..<count { sum += try await queue.perform(key: key) { try await one() } }
            return sum
        }
    }
}

/// A queue that is filled once, so that filling it is not timed. Sound: the workloads run one at a time.
private final class Standing: @unchecked Sendable {
    private var filled: PromiseQueue?

    func queue(blocked: Int) -> PromiseQueue {
        if let filled { return filled }
        let queue = PromiseQueue(limits: [.concurrently(1).perKey])
        for job in 0..<2 * blocked { _ = queue.run(key: -1 - job / 2, on: nil) { Promise<Int>.never } }
        filled = queue
        return queue
    }
}

/// Gives 1 so many times, and never has to wait.
private struct Ones: AsyncSequence, AsyncIteratorProtocol, Sendable {
    var left: Int

    func makeAsyncIterator() -> Ones { self }

    mutating func next() async -> Int? {
        left -= 1
        return left >= 0 ? 1 : nil
    }
}

private func summingAStream(_ count: Int) -> Int {
    awaitTask {
        var sum = 0
        try await Ones(left: count).forEach(concurrently: 4, inOrder: true) {
            $0
        } then: {
            sum += $0
        }
        return sum
    }
}

private func slidingAWindow(_ count: Int, width: Int, _ work: @escaping @Sendable () async -> Int) -> Int {
    awaitTask {
        await withTaskGroup(of: Int.self) { group in
            var (sum, started) = (0, 0)
            for await _ in Ones(left: count) {
                if started >= width { sum += await group.next() ?? 0 }
                group.addTask(operation: work)
                started += 1
            }
            return await group.reduce(sum, +)
        }
    }
}

let limitBaselines = [
    Workload("a window of 4 over a stream") { slidingAWindow($0, width: 4) { 1 } },
    Workload("a window of 16, with work that yields") { slidingAWindow($0, width: 16, yieldingOne) },
    Workload("Tasks that each await the one before") { count in
        awaitTask {
            var last = Task { 0 }
            for _ in 0..<count { last = Task { [last] in await last.value + 1 } }
            return await last.value
        }
    },
]

let limitWorkloads = [
    Workload("limits: a job beside 200 blocked keys", against: "async: perform with a free place", run: passing(200)),
    Workload(
        "limits: a job beside 20,000", against: "limits: a job beside 200 blocked keys", isSteady: false,
        run: passing(20_000)),
    Workload("limits: a job under six limits", against: "async: perform with a free place", isSteady: false) { count in
        let queue = PromiseQueue(limits: [
            .concurrently(16), .cost(.max, per: .milliseconds(1)), .concurrently(2).perKey,
            .starts(.max, per: .milliseconds(1)).perKey, .retryAfter(ceiling: .seconds(60)).perKey,
            .breaker(failures: 5, for: .seconds(30)).perKey,
        ])
        return inATask(count) {
            try await queue.perform(key: "host\($0 & 63).example.com", cost: 3) { try await one() }
        }
    },
    Workload("limits: enqueue, on a serial queue", against: "Tasks that each await the one before", isSteady: false) {
        count in
        let (queue, tally) = (PromiseQueue(concurrently: 1), Tally())
        return awaitTask {
            for _ in 0..<count { queue.enqueue { tally.add(1) } }
            await queue.idle().async()
            return tally.value
        }
    },
    Workload("forEach over an array", against: "a group with a window of 4", isSteady: false) { count in
        awaitTask {
            var sum = 0
            try await Array(repeating: 1, count: count).forEach(concurrently: 4) {
                $0
            } then: {
                sum += $0
            }
            return sum
        }
    },
    Workload("forEach over a lazy sequence", against: "a group with a window of 4", isSteady: false) { count in
        awaitTask {
            var sum = 0
            try await (0..<count).lazy.map { _ in 1 }.forEach(concurrently: 4) {
                $0
            } then: {
                sum += $0
            }
            return sum
        }
    },
    Workload("forEach on the main actor", against: "that window, on the main actor", isSteady: false) { count in
        awaitTask { @MainActor in
            var sum = 0
            try await Array(repeating: 1, count: count).forEach(concurrently: 4) {
                $0
            } then: {
                sum += $0
            }
            return sum
        }
    },
    Workload(
        "forEach over a stream, in order", against: "a window of 4 over a stream", isSteady: false, run: summingAStream),
    Workload("forEach of work that yields", against: "a window of 16, with work that yields", isSteady: false) {
        count in
        awaitTask {
            var sum = 0
            try await Ones(left: count).forEach(concurrently: 16) { _ in
                await yieldingOne()
            } then: {
                sum += $0
            }
            return sum
        }
    },
]

let limitMemoryWorkloads = [
    MemoryWorkload(workload: Workload("items through forEach", run: summingAStream), count: 10_000_000),
    MemoryWorkload(
        workload: Workload("keys that come and go") { count in
            let queue = PromiseQueue(limits: [
                .concurrently(2).perKey, .starts(1, per: .microseconds(100)).perKey,
                .breaker(failures: 5, for: .seconds(30)).perKey,
            ])
            return inATask(count) { try await queue.perform(key: "host\($0).example.com") { 1 } }
        }, count: 500_000),
]
