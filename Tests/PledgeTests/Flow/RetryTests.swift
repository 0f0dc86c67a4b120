import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct RetryTests {
    /// The times, in seconds, of attempts that all fail.
    @available(macOS 15, *)
    func attemptTimes(_ attempts: Int, _ backoff: Backoff) async -> [Double] {
        await withVirtualTime { clock in
            let times = Recorder<Double>()
            let result = retry(attempts: attempts, backoff: backoff) {
                times.record(clock.elapsed / .seconds(1))
                return Promise<Int>.failure(times.count)
            }
            await clock.advance(by: .seconds(1_000_000))
            #expect(result.testError == TestError(attempts))
            return times.elements
        }
    }

    @available(macOS 15, *)
    @Test func constantBackoffWaitsTheSameEachTime() async {
        #expect(await attemptTimes(3, .constant(.seconds(2))) == [0, 2, 4])
    }

    @available(macOS 15, *)
    @Test func exponentialBackoffGrowsToItsCeiling() async {
        #expect(
            await attemptTimes(5, .exponential(.seconds(1), factor: 3, ceiling: .seconds(10))) == [0, 1, 4, 13, 23])
    }

    @available(macOS 15, *)
    @Test func growthBeyondAnyNumberStaysAtTheCeiling() async {
        #expect(
            await attemptTimes(5, .exponential(.seconds(1), factor: 1e200, ceiling: .seconds(2))) == [0, 1, 3, 5, 7])
    }

    @available(macOS 15, *)
    @Test func jitterShortensWaitsTheSameWayInEveryTestRun() async {
        let backoff = Backoff.exponential(.seconds(8), factor: 1, jitter: 0.5)
        let times = await attemptTimes(20, backoff)
        let waits = zip(times.dropFirst(), times).map(-)
        #expect(waits.allSatisfy { (4...8).contains($0) } && Set(waits).count > 10)
        #expect(await attemptTimes(20, backoff) == times)
    }

    @Test func jitterWorksOnTheRealClock() async {
        let result = retry(attempts: 3, backoff: .exponential(.microseconds(1), jitter: 1)) { Promise<Int>.failure() }
        await #expect(throws: TestError()) { try await result.async() }
    }

    @Test func theFirstSuccessEndsIt() {
        let calls = Recorder<Void>()
        let result = retry(attempts: 9, backoff: .atOnce, on: nil) { () -> Promise<Int> in
            calls.record(())
            if calls.count < 3 { throw TestError() }
            return .value(calls.count)
        }
        #expect(result.value == 3)
    }

    @Test(arguments: [TestError(2), CancellationError()] as [any Error])
    func neitherARefusedErrorNorCancellationIsRetried(error: any Error) {
        let calls = Recorder<Void>()
        let result = retry(attempts: 9, backoff: .atOnce, if: { $0 as? TestError != TestError(2) }, on: nil) {
            calls.record(())
            return Promise<Int>(error: calls.count == 1 ? TestError(1) : error)
        }
        #expect(result.isRejected && calls.count == 2)
    }

    @available(macOS 15, *)
    @Test func cancellingStopsTheAttemptOrTheWait() async {
        await withVirtualTime { clock in
            let work = Work<Int>()
            retry(attempts: 3, backoff: .atOnce, on: nil) { work.promise }.cancel()
            let waiting = retry(attempts: 3, backoff: .constant(.seconds(1)), on: nil) { Promise<Int>.failure() }
            #expect(clock.pendingTimerCount == 1)
            waiting.cancel()
            #expect(work.stopCount == 1 && clock.pendingTimerCount == 0 && waiting.endedInCancellation)
        }
    }

    @Test func senselessArgumentsAreBadInput() {
        let backoffs: [Backoff] = [
            .exponential(.zero, factor: 0.5), .exponential(.zero, factor: .nan), .exponential(.zero, jitter: 2),
            .exponential(.zero, jitter: .nan),
        ]
        for backoff in backoffs {
            #expect(retry(attempts: 2, backoff: backoff) { Promise() }.promiseError == .badInput)
        }
        for attempts in [0, -1] {
            #expect(retry(attempts: attempts, backoff: .atOnce) { Promise() }.promiseError == .badInput)
        }
    }
}
