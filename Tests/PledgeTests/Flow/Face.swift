import PledgeAsync
import PledgeTesting
import TestSupport

/// The two ways to use flow control: with promises, and from async code.
enum Face: CaseIterable {
    case promise, task
}

/// Each of these returns once the caller has gone as far as it can.
@available(macOS 15, *)
extension VirtualClock {
    func submit(
        _ face: Face, to queue: PromiseQueue, key: (any Hashable & Sendable)? = nil, cost: Int = 1,
        priority: TaskPriority = .medium, id: (any Hashable & Sendable)? = nil,
        _ work: @escaping @Sendable () -> Promise<Int>
    ) async -> Call<Int> {
        await start(face) {
            queue.run(key: key, cost: cost, priority: priority, id: id, on: nil, work)
        } or: {
            try await queue.perform(key: key, cost: cost, priority: priority, id: id) { try await work().async() }
        }
    }

    func ask(
        _ face: Face, _ cache: PromiseCache<Int, Int>, for key: Int, _ load: @escaping @Sendable () -> Promise<Int>
    )
        async -> Call<Int>
    {
        await start(face) {
            cache.run(key, on: nil, load)
        } or: {
            try await cache.value(for: key) { try await load().async() }
        }
    }

    func ask<Value>(_ face: Face, _ batcher: PromiseBatcher<Int, Value>, for key: Int) async -> Call<Value> {
        await start(face) {
            batcher.run(key)
        } or: {
            try await batcher.value(for: key)
        }
    }

    func start<Value>(
        _ face: Face, _ promise: () -> Promise<Value>, or body: @escaping @Sendable () async throws -> Value
    ) async -> Call<Value> {
        let call = face == .promise ? Call(holding: promise()) : Call(body)
        await advance(by: .zero)
        return call
    }

    /// Does `action`, and lets all that follows from it happen.
    func perform(_ action: () -> Void) async {
        action()
        await advance(by: .zero)
    }
}

@available(macOS 15, *)
extension Face {
    func batcher<Value>(
        maxSize: Int, window: Duration, _ load: @escaping @Sendable ([Int]) -> Promise<[Int: Value]>
    ) -> PromiseBatcher<Int, Value> {
        switch self {
        case .promise: PromiseBatcher(maxSize: maxSize, window: window) { load($0) }
        case .task: PromiseBatcher(maxSize: maxSize, window: window) { try await load($0).async() }
        }
    }
}

@available(macOS 15, *)
extension Fate {
    init(of call: Call<Int>) {
        self.init(call.result)
    }
}
