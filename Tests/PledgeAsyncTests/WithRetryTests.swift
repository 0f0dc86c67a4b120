import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct WithRetryTests {
    @available(macOS 15, *)
    @Test func attemptsFollowTheBackoffAndTheLastErrorIsThrown() async {
        await withVirtualTime(advancing: .automatically) { _ in
            var times: [Double] = []
            await #expect(throws: TestError(4)) {
                try await withRetry(attempts: 4, backoff: .exponential(.seconds(1))) {
                    times.append(conf.now)
                    throw TestError(times.count)
                }
            }
            #expect(times == [0, 1, 3, 7])
        }
    }

    @Test func anErrorThatTheFilterRefusesIsThrownAtOnce() async {
        var attempts = 0
        await #expect(throws: TestError(2)) {
            try await withRetry(attempts: 5, backoff: .atOnce, if: { $0 as? TestError == TestError(1) }) {
                attempts += 1
                throw TestError(attempts)
            }
        }
    }

    @available(macOS 15, *)
    @Test func aCancellationEndsTheWaitBetweenAttempts() async {
        await withVirtualTime { clock in
            let call = Call { try await withRetry(attempts: 2, backoff: .constant(.seconds(60))) { throw TestError() } }
            await clock.advance(by: .seconds(1))
            call.cancel()
            await clock.advance(by: .zero)
            #expect(call.endedInCancellation && clock.pendingTimerCount == 0)
        }
    }

    @Test func noCancellationIsRetried() async {
        func attempts(of body: () async throws -> Void) async -> Int {
            var count = 0
            try? await withRetry(attempts: 3, backoff: .atOnce) {
                count += 1
                try await body()
            }
            return count
        }
        let cancelled = Work<Void>()
        cancelled.promise.cancel()
        #expect(await attempts { throw PromiseError.cancelled } == 1)
        #expect(await attempts { try await cancelled.promise.async() } == 1)
        #expect(await attempts { throw CancellationError() } == 1)
        #expect(await attempts { throw TestError() } == 3)
        #expect(await attempts { try await Promise<Void> { $0.reject(CancellationError()) }.async() } == 1)
    }

    @available(macOS 15, *)
    @Test(arguments: [Form.queue, .latest, .retry, .timeout, .map, .resource])
    func aSupersededRunIsNotRetriedAndSoSparesTheRunThatReplacedIt(between: Form) async {
        await withVirtualTime { clock in
            let flight = LatestFlight()
            let attempts = Recorder<Void>()
            let search: @Sendable () async throws -> Void = {
                try await withRetry(attempts: 3, backoff: .atOnce) {
                    attempts.record(())
                    try await between.run { try await flight.perform { try await rest(5) } }
                }
            }
            let old = Call(search)
            await clock.advance(by: .seconds(1))
            let new = Call(search)
            await clock.advance(by: .seconds(5))
            #expect(old.endedInCancellation && new.value != nil && attempts.count == 2)
        }
    }

    @available(macOS 15, *)
    @Test func aFlightThatIsCancelledForAllItsCallersIsNotStartedAgain() async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, Void>()
            let call = Call {
                try await withRetry(attempts: 3, backoff: .atOnce) {
                    try await flight.value(for: 0) { try await rest(5) }
                }
            }
            await clock.advance(by: .zero)
            flight.cancel(0)
            await clock.advance(by: .zero)
            #expect(call.endedInCancellation)
        }
    }

    @Test(arguments: [
        (0, Backoff.constant(.zero)), (-1, .constant(.zero)), (2, .exponential(.seconds(1), factor: 0.5)),
        (2, .exponential(.seconds(1), jitter: .nan)), (2, .constant(.zero).within(.seconds(-1))),
    ])
    func badInputThrowsBeforeAnyAttempt(attempts: Int, backoff: Backoff) async {
        await #expect(throws: PromiseError.badInput) {
            try await withRetry(attempts: attempts, backoff: backoff) { Issue.record("The body ran.") }
        }
    }
}
