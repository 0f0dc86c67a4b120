import Foundation

/// Calls `item` `count` times in one task, and adds up what it gives. That call costs as much as the quickest workloads,
/// which therefore have loops of their own.
@inline(__always)
func inATask(_ count: Int, _ item: nonisolated(nonsending) @escaping @Sendable (Int) async throws -> Int) -> Int {
    awaitTask {
        var sum = 0
        for index in 0..<count { sum += try await item(index) }
        return sum
    }
}

@inline(__always)
func onTheMainActor(_ count: Int, _ item: @escaping @MainActor (Int) async throws -> Int) -> Int {
    awaitTask { @MainActor in
        var sum = 0
        for index in 0..<count { sum += try await item(index) }
        return sum
    }
}

/// Calls `item` in `count` tasks, `width` at a time, and adds up what it gives.
func inTasks(_ count: Int, atATime width: Int, _ item: @escaping @Sendable (Int) async throws -> Int) -> Int {
    awaitTask {
        var sum = 0
        for first in stride(from: 0, to: count, by: width) {
            sum += try await withThrowingTaskGroup(of: Int.self) { group in
                for index in first..<min(first + width, count) { group.addTask { try await item(index) } }
                return try await group.reduce(0, +)
            }
        }
        return sum
    }
}

/// Work that the optimizer cannot remove.
@inline(never) nonisolated(nonsending) func one() async throws -> Int { unit.value }

private let unit: Tally = {
    let tally = Tally()
    tally.add(1)
    return tally
}()

/// Work that suspends once, so that others have to wait for its place.
@Sendable func yieldingOne() async -> Int {
    await Task.yield()
    return 1
}

/// A limit as async code writes it by hand, with no cancellation. Sound: the lock guards the variables.
final class Turnstile: @unchecked Sendable {
    @TaskLocal private static var current: Turnstile?

    private let lock = NSLock()
    private var free: Int
    private var line: ArraySlice<UnsafeContinuation<Void, Never>> = []

    init(_ width: Int) {
        free = width
    }

    /// For a place that is known to be free.
    nonisolated(nonsending) func count(_ body: nonisolated(nonsending) () async throws -> Int) async throws -> Int {
        lock.withLock { free -= 1 }
        defer { lock.withLock { free += 1 } }
        return try await bind(on: #isolation, body)
    }

    private func bind(on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Int)
        async throws -> Int
    {
        try await Turnstile.$current.withValue(self) {
            _ = isolation
            return try await body()
        }
    }

    nonisolated(nonsending) func pass(_ body: () async -> Int) async -> Int {
        await withUnsafeContinuation { continuation in
            let isFree = lock.withLock {
                free -= 1
                if free < 0 { line.append(continuation) }
                return free >= 0
            }
            if isFree { continuation.resume() }
        }
        defer {
            lock.withLock {
                free += 1
                return line.popFirst()
            }?.resume()
        }
        return await body()
    }
}

/// A cache as async code writes it by hand.
actor Store<Key: Hashable & Sendable> {
    private var values: [Key: Int]
    private var tasks: [Key: Task<Int, any Error>] = [:]

    init(keys: [Key] = []) {
        values = Dictionary(uniqueKeysWithValues: keys.map { ($0, 1) })
    }

    func value(for key: Key) -> Int? { values[key] }

    func value(for key: Key, _ load: @escaping @Sendable () async throws -> Int) async throws -> Int {
        if let value = values[key] { return value }
        if let task = tasks[key] { return try await task.value }
        let task = Task(operation: load)
        tasks[key] = task
        defer { tasks[key] = nil }
        let value = try await task.value
        values[key] = value
        return value
    }
}

nonisolated(nonsending) func racingASleep() async throws -> Int {
    try await withThrowingTaskGroup(of: Int.self) { group in
        group.addTask { try await one() }
        group.addTask {
            try await Task.sleep(nanoseconds: 10_000_000_000)
            throw Failure()
        }
        defer { group.cancelAll() }
        return try await group.next() ?? 0
    }
}

nonisolated(nonsending) func slidingAWindow(over elements: [Int]) async throws -> Int {
    try await withThrowingTaskGroup(of: (Int, Int).self) { group in
        var outputs = [Int](repeating: 0, count: elements.count)
        for (index, element) in elements.enumerated() {
            if index >= 4, let (done, output) = try await group.next() { outputs[done] = output }
            group.addTask { (index, element) }
        }
        for try await (done, output) in group { outputs[done] = output }
        return outputs.reduce(0, +)
    }
}
