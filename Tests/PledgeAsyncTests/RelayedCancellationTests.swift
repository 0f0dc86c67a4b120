import PledgeAsync
import TestSupport
import Testing

/// A cancellation that someone asked for, on its way out of an async body whose own promise nobody cancelled.
@Suite(.strict) struct RelayedCancellationTests {
    let work = Work<Int>()
    let starts = Recorder<Void>()

    /// An attempt that awaits work which has been cancelled.
    @Sendable func attempt() -> Promise<Int> {
        starts.record(())
        work.promise.cancel()
        return Promise { try await work.promise.async() }.timeout(.seconds(3_600))
    }

    @Test(arguments: [false, true]) func itIsNotRetried(isAsync: Bool) async {
        await #expect(throws: CancellationError.self) {
            if isAsync { return try await withRetry(attempts: 3) { try await attempt().async() } }
            return try await retry(attempts: 3, on: nil, attempt).async()
        }
        #expect(starts.count == 1)
    }

    @Test func oneThatAnEarlierAttemptSwallowedDoesNotEndTheRetrying() async throws {
        work.promise.cancel()
        let value = try await withRetry(attempts: 3) {
            starts.record(())
            if starts.count == 3 { return 3 }
            if starts.count == 2 { throw CancellationError() }
            _ = try? await work.promise.async()
            throw TestError()
        }
        #expect(value == 3)
    }

    @Test(arguments: [false, true]) func oneThatANestedFormSwallowedDoesNotEndTheRetrying(isAsync: Bool) async {
        work.promise.cancel()
        @Sendable func attempt() async throws -> Int {
            starts.record(())
            _ = try await withTimeout(.seconds(3_600)) { try? await work.promise.async() }
            throw CancellationError()
        }
        await #expect(throws: CancellationError.self) {
            if isAsync { return try await withRetry(attempts: 3) { try await attempt() } }
            return try await retry(attempts: 3, on: nil) { Promise(operation: attempt) }.async()
        }
        #expect(starts.count == 3)
    }

    @Test func itStillReachesCatch() async {
        let caught = Recorder<Bool>()
        await attempt().catch { caught.record($0 is CancellationError) }.async()
        #expect(caught.elements == [true])
    }

    @Test func itGivesNoStaleValue() async throws {
        let cache = PromiseCache<Int, Int>(lifetime: .seconds(0), staleIfError: .seconds(3_600))
        cache.set(1, for: 0)
        await #expect(throws: CancellationError.self) { try await cache.run(0, on: nil, attempt).async() }
        #expect(try await cache.value(for: 0) { throw TestError() } == 1)
    }
}
