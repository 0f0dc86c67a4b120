import Dispatch

let serialQueue = DispatchQueue(label: "benchmark")

/// The toolchain's own ways to do the same jobs.
let baselines = [
    Workload("queue.async hop") { count in
        @Sendable func hop(_ value: Int, until length: Int, _ finish: @escaping @Sendable (Int) -> Void) {
            if value == length { finish(value) } else { serialQueue.async { hop(value + 1, until: length, finish) } }
        }
        return inChains(count) { length in awaitResult { hop(0, until: length, $0) } }
    },
    Workload("Task chain") { count in
        inChains(count) { length in
            awaitTask {
                await (0..<length).reduce(Task { 0 }) { previous, _ in Task { await previous.value + 1 } }.value
            }
        }
    },
    Workload("TaskGroup") { count in
        awaitTask {
            await withTaskGroup(of: Int.self) { group in
                for _ in 0..<count { group.addTask { 1 } }
                return await group.reduce(0, +)
            }
        }
    },
]
