import PledgeAsync
import TestSupport

/// Each async form, as a call that gives what its body gives.
enum Form: CaseIterable {
    case queue, latest, flight, cache, retry, timeout, map, resource

    /// Those whose body belongs to its caller alone.
    static let unshared = allCases.filter { $0 != .flight && $0 != .cache }

    /// Each call has an object of its own, which nothing else holds.
    func run<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) async throws -> Value {
        switch self {
        case .queue: try await PromiseQueue(concurrently: 1).perform { try await body() }
        case .latest: try await LatestFlight().perform { try await body() }
        case .flight: try await SingleFlight<Int, Value>().value(for: 0) { try await body() }
        case .cache: try await PromiseCache<Int, Value>().value(for: 0) { try await body() }
        case .retry: try await withRetry(attempts: 1) { try await body() }
        case .timeout: try await withTimeout(.seconds(3_600)) { try await body() }
        case .map: try await [0].map(concurrently: 2) { _ in try await body() }[0]
        case .resource: try await withResource(open: { 0 }, close: { _ in }) { _ in try await body() }
        }
    }
}

/// Waits for some seconds of virtual time, or until the task is cancelled.
func rest(_ seconds: Int) async throws {
    try await Promise().delay(.seconds(seconds)).async()
}

/// Waits for some seconds of virtual time, even if the task is cancelled.
func linger(_ seconds: Int) async {
    await after(.seconds(seconds)).async()
}

/// Reads a stream of ten rows, one each second, which ends normally if the task is cancelled.
func countTenRows() async -> Int {
    await AsyncStream { try? await rest(1) }.prefix(10).reduce(0) { count, _ in count + 1 }
}

/// Work that takes `seconds` to stop, however soon it is cancelled, and then notes that it has.
func slowToStop(_ seconds: Int, noting events: Recorder<String>) -> Promise<Int> {
    Promise {
        await linger(seconds)
        events.record("stopped at \(Int(conf.now))")
        return 0
    }
}

/// State that must stay with its caller.
final class Notebook {
    var notes: [String] = []
}

@available(*, unavailable)
extension Notebook: Sendable {}
