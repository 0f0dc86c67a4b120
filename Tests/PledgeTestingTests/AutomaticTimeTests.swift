import Foundation
import PledgeAdapters
import TestSupport
import Testing

@testable import PledgeTesting

@Suite(.strict, .timeLimit(.minutes(5))) struct AutomaticTimeTests {
    @available(macOS 15, *)
    static func retriedTimeouts(isolation: isolated (any Actor)? = #isolation) async -> Duration {
        await withVirtualTime(advancing: .automatically) { clock in
            let result = retry(attempts: 3, backoff: .constant(.seconds(60))) {
                Promise<Void>.never.timeout(.seconds(10))
            }
            _ = after(.seconds(1_000))
            _ = try? await result.async()
            return result.promiseError == .timedOut ? clock.elapsed : .zero
        }
    }

    @available(macOS 15, *)
    @Test func aTestJustAwaitsItsResult() async {
        #expect(await Self.retriedTimeouts() == .seconds(150))
    }

    @available(macOS 15, *)
    @MainActor @Test func soDoesOneOnTheMainActor() async {
        #expect(await Self.retriedTimeouts() == .seconds(150))
    }

    @available(macOS 15, *)
    @Test func soDoesOneOnAnotherActor() async {
        #expect(await Store().run { await Self.retriedTimeouts(isolation: $0) } == .seconds(150))
    }

    @available(macOS 15, *)
    @Test func theClockStandsStillWhileTheTestRuns() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let later = after(.seconds(1_000))
            for second in 1...50 {
                await after(.seconds(1)).async()
                await Task.yield()
                await MainActor.run {}
                #expect(clock.elapsed == .seconds(second))
            }
            #expect(later.isPending)
        }
    }

    @available(macOS 15, *)
    @Test func advancingByHandStopsWhereItIsTold() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let timers = (1...50).map { after(.seconds(2 * $0)) }
            for second in 1...50 {
                await clock.advance(by: .seconds(1))
                #expect(clock.elapsed == .seconds(second) && timers.count(where: \.isFulfilled) == second / 2)
            }
        }
    }

    @available(macOS 15, *)
    @Test func aTimerThatArrivesFromOutsideIsFired() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let (promise, seal) = Promise<Void>.pending()
            let delayed = promise.delay(.seconds(5))
            DispatchQueue.global().async { seal.fulfill_() }
            #expect((try? await delayed.async()) != nil && clock.elapsed == .seconds(5))
        }
    }

    @available(macOS 15, *)
    @Test func theClockStopsWithTheTest() async {
        let (clock, timer) = await withVirtualTime(advancing: .automatically) { ($0, Promise().delay(.seconds(1))) }
        #expect(timer.endedInCancellation && clock.elapsed == .zero)
    }

    @available(macOS 15, *)
    @Test func aDriverThatIsCancelledWhileItWaitsForIdlenessFiresNoTimer() async {
        let timekeeper = VirtualTimekeeper(grace: .zero)
        timekeeper.add(Alarm(after: Interval(Duration.seconds(1)), on: timekeeper) { _ in })
        timekeeper.workWillBegin()
        let driving = Activity()
        let driver = Task(executorPreference: TaskRunner(driving)) { await timekeeper.advanceAutomatically() }
        _ = await driving.untilIdle()
        driver.cancel()
        timekeeper.workDidEnd()
        await driver.value
        #expect(timekeeper.now == .zero && timekeeper.timerCount == 1)
        timekeeper.end()
    }
}

actor Store {
    func run<Output: Sendable>(_ body: @Sendable (isolated Store) async -> Output) async -> Output { await body(self) }

    /// Keeps the actor busy until `gate` is signalled.
    func block(until gate: DispatchSemaphore, noting start: Recorder<Void>) {
        start.record(())
        gate.wait()
    }

    func ping() {}

    func countSlowly() -> Guarantee<Int> {
        Guarantee().map { _ in
            self.ping()
            return (0..<20_000).count { $0.isMultiple(of: 2) }
        }
    }
}
