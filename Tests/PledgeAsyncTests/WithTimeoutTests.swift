import Dispatch
import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct WithTimeoutTests {
    @available(macOS 15, *)
    @Test func aTimeoutCancelsItsBodyWaitsForItAndSparesTheCaller() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(10)) {
                    try? await rest(60)
                    await linger(2)
                    throw TestError()
                }
            }
            #expect(clock.elapsed == .seconds(12) && !Task.isCancelled)
        }
    }

    @available(macOS 15, *)
    @Test func aValueThatComesAfterTheTimeoutIsDropped() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) { try await withTimeout(.seconds(1)) { await linger(2) } }
            #expect(clock.elapsed == .seconds(2))
        }
    }

    @available(macOS 15, *)
    @Test func aStreamThatIsCutOffTimesOutAndIsNotCached() async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let cache = PromiseCache<String, Int>()
            await #expect(throws: PromiseError.timedOut) {
                try await cache.value(for: "rows") {
                    try await withTimeout(.milliseconds(3_500)) { await countTenRows() }
                }
            }
            let count = try await cache.value(for: "rows") {
                try await withTimeout(.seconds(11)) { await countTenRows() }
            }
            #expect(count == 10)
        }
    }

    @available(macOS 15, *)
    @Test func resultsThatAreGatheredUntilTheCancellationTimeOut() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.milliseconds(3_500)) {
                    var results: [Result<Void, any Error>] = []
                    while results.count < 20, !Task.isCancelled {
                        do { results.append(.success(try await rest(1))) } catch { results.append(.failure(error)) }
                    }
                    return results
                }
            }
            #expect(clock.elapsed == .milliseconds(3_500))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [1, 3]) func theTimeRunsOutThoughTheCallerIsCancelledToo(second: Int) async {
        await withVirtualTime { clock in
            let call = Call { try await withTimeout(.seconds(2)) { await linger(4) } }
            await clock.advance(by: .seconds(second))
            call.cancel()
            await clock.advance(by: .seconds(4))
            #expect(call.promiseError == .timedOut)
        }
    }

    @Test func realTimersCancelThousandsOfBodiesWhoseCallersThenEnd() async {
        for _ in 0..<2_000 {
            let call = Task.detached {
                try await withTimeout(.microseconds(20)) { try await Promise<Int>.never.async() }
            }
            await #expect(throws: PromiseError.timedOut) { try await call.value }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [(1, 5), (5, 1)]) func ofTwoNestedTimeoutsTheShorterRules(outer: Int, inner: Int) async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(outer)) { try await withTimeout(.seconds(inner)) { try await rest(60) } }
            }
            #expect(clock.elapsed == .seconds(1) && clock.pendingTimerCount == 0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [0, -1]) func noTimeOrLessRunsOutAtOnceAsOnAPromise(seconds: Int) async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(seconds)) { try await rest(60) }
            }
            #expect(clock.elapsed == .zero)
        }
    }

    @available(macOS 15, *)
    @Test func anEndlessLimitSetsNoTimer() async throws {
        try await withVirtualTime { clock in
            let counts = [
                try await withTimeout(nil) { clock.pendingTimerCount },
                try await withTimeout(.never) { clock.pendingTimerCount },
                try await withTimeout(.seconds(Int64.max)) { clock.pendingTimerCount },
                try await withTimeout(DispatchTimeInterval.seconds(1)) { clock.pendingTimerCount },
            ]
            #expect(counts == [0, 0, 0, 1])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func theEndOfAVirtualClockIsACancellationAndNoTimeout(bodyThrows: Bool) async {
        let call = await withVirtualTime { clock in
            let call = Call {
                try await withTimeout(.seconds(10)) {
                    do { try await Promise<Void>.never.async() } catch  where !bodyThrows {}
                }
            }
            await clock.advance(by: .zero)
            return call
        }
        #expect(await call.ended().endedInCancellation)
    }

    @available(macOS 15, *)
    @Test(arguments: [Result.success(1), .failure(TestError())])
    func aResultThatWasInTimeStandsThoughItsCallerResumesLate(result: Result<Int, TestError>) async throws {
        let clock = BareClock()
        let worker = BusyActor()
        let call = await Environment(timekeeper: clock).run(isolation: nil) {
            Task { try await worker.give(result, within: .seconds(10)) }
        }
        await worker.stoppages.elements(awaiting: 1)
        try #require(clock.alarm.withLock { $0 }).ring(true)
        worker.executor.queue.resume()
        #expect(await call.result.mapError { $0 as? TestError ?? TestError(-1) } == result)
    }
}

/// A clock whose one alarm a test rings by hand. A virtual clock's executor would split a body's job at every `await`.
@available(macOS 15, *)
private final class BareClock: Timekeeper {
    let alarm = Locked<Alarm?>(nil)

    var now: Interval { .zero }
    func add(_ alarm: Alarm) { _ = self.alarm.replace(with: alarm) }
    func remove(_ alarm: Alarm) { _ = self.alarm.replace(with: nil) }
    func randomFraction() -> Double { 0 }
    func workWillBegin() {}
    func workDidEnd() {}
}

/// An actor that stops running jobs right after the one in which its body returns.
@available(macOS 15, *)
private actor BusyActor {
    nonisolated let executor = QueueExecutor()
    nonisolated let stoppages = Recorder<Void>()

    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func give(_ result: Result<Int, TestError>, within limit: Duration) async throws -> Int {
        try await withTimeout(limit) {
            executor.queue.async {
                self.executor.queue.suspend()
                self.stoppages.record(())
            }
            return try result.get()
        }
    }
}
