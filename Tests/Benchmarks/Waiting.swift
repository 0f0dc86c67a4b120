import PledgeAsync

/// Starts `count` tasks, lets them go on once all are waiting, and adds up what they give.
private func waitingTogether(
    _ count: Int, _ item: @escaping @Sendable (_ index: Int, _ gate: Turnstile) async throws -> Int,
    release: @escaping @Sendable () -> Void = {}
) -> Int {
    awaitTask { @MainActor in
        let gate = Turnstile(1)
        var tasks: [Task<Int, any Error>] = []
        _ = await gate.pass { @MainActor in
            tasks = (0..<count).map { index in Task { try await item(index, gate) } }
            try? await Task.sleep(nanoseconds: UInt64(count) * 10_000)
            return 0
        }
        release()
        var sum = 0
        for task in tasks { sum += try await task.value }
        return sum
    }
}

/// Each form follows what is written by hand for it. The difference is what Pledge adds to a waiting task.
let waitingWorkloads = [
    Workload("tasks that wait in a line of continuations") { waitingTogether($0) { await $1.pass { 1 } } },
    Workload("tasks that wait in a queue") { count in
        let queue = PromiseQueue(concurrently: 1)
        queue.pause()
        return waitingTogether(count, { _, _ in try await queue.perform { 1 } }, release: queue.resume)
    },
    Workload("keys under way in an actor with stored Tasks") { count in
        let store = Store<Int>()
        return waitingTogether(count) { index, gate in try await store.value(for: index) { await gate.pass { 1 } } }
    },
    Workload("keys under way in a SingleFlight") { count in
        let flight = SingleFlight<Int, Int>()
        return waitingTogether(count) { index, gate in try await flight.value(for: index) { await gate.pass { 1 } } }
    },
].map { MemoryWorkload(workload: $0, count: 100_000) }
