import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// What a retry does with what its errors say, in both forms.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct RetryDefaultTests {
    /// The times at which attempts began that failed with `errors` in turn, the last again and again.
    @available(macOS 15, *)
    private func starts(
        _ face: Face, attempts: Int = 9, backoff: Backoff? = nil,
        if shouldRetry: (@Sendable (any Error) -> Bool)? = nil,
        onRetry: (@Sendable (Int, any Error, Double) -> Void)? = nil, failingWith errors: [any Error]
    ) async -> [Double] {
        await withVirtualTime { clock in
            let starts = Recorder<Double>()
            @Sendable func attempt() throws -> Promise<Void> {
                starts.record(conf.now)
                throw errors[min(starts.count, errors.count) - 1]
            }
            let call = await clock.start(face) {
                retry(attempts: attempts, backoff: backoff, if: shouldRetry, onRetry: onRetry) { try attempt() }
            } or: {
                try await withRetry(attempts: attempts, backoff: backoff, if: shouldRetry, onRetry: onRetry) {
                    _ = try attempt()
                }
            }
            await clock.advance(by: .seconds(3_600))
            #expect(call.error.map { "\($0)" } == "\(errors[min(starts.count, errors.count) - 1])")
            return starts.elements
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func byDefaultTheWaitDoublesToTenSecondsLessUpToHalf(face: Face) async {
        let starts = await starts(face, attempts: 10, failingWith: [TestError()])
        let waits = zip(starts.dropFirst(), starts).map(-)
        let longest = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 10, 10]
        #expect(waits.count == 9 && zip(waits, longest).allSatisfy { $1 / 2 <= $0 && $0 < $1 })
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func byDefaultItObeysAnErrorAndStopsAtOneThatIsNotRetriable(face: Face) async {
        let errors = [ServerError(retryAfter: 60), ServerError(retryAfter: 2.5), ServerError(isRetriable: false)]
        #expect(await starts(face, failingWith: errors) == [0, 60, 62.5])
        #expect(await starts(face, failingWith: [ServerError(retryAfter: 61)]) == [0])
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aConditionOfYourOwnDecidesAlone(face: Face) async {
        let error = ServerError(isRetriable: false)
        #expect(await starts(face, attempts: 2, backoff: .atOnce, if: { _ in true }, failingWith: [error]) == [0, 0])
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases, [0, -5, .nan]) func anErrorNeverShortensTheBackoff(face: Face, asked: Double) async
    {
        let backoff = Backoff.retryAfter(otherwise: .exponential(.seconds(1)), ceiling: .seconds(60))
        #expect(
            await starts(face, attempts: 4, backoff: backoff, failingWith: [ServerError(retryAfter: asked)]) == [
                0, 1, 3, 7,
            ])
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func onRetryHearsOfEachWaitBeforeItBegins(face: Face) async {
        let heard = Recorder<String>()
        let onRetry: @Sendable (Int, any Error, Double) -> Void = { heard.record("\($0) \($1) \($2) at \(conf.now)") }
        let errors = [TestError(1), TestError(2), TestError(3)]
        _ = await starts(face, attempts: 3, backoff: .exponential(.seconds(1)), onRetry: onRetry, failingWith: errors)
        #expect(heard.elements == ["1 \(errors[0]) 1.0 at 0.0", "2 \(errors[1]) 2.0 at 1.0"])
    }

    @available(macOS 15, *)
    @Test func insideATimeoutItGivesUpAtOnceIfTheNextAttemptWouldComeTooLate() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: TestError()) {
                try await withTimeout(.seconds(10)) {
                    try await withTimeout(.seconds(3_600)) {
                        try await withRetry(attempts: 9, backoff: .constant(.seconds(4))) { throw TestError() }
                    }
                }
            }
            #expect(clock.elapsed == .seconds(8))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func workThatTheTimeoutCannotCancelKeepsItsAttempts(isRelease: Bool) async {
        await withVirtualTime(advancing: .automatically) { clock in
            let attempts = Recorder<Void>()
            let work: @Sendable () -> Promise<Void> = {
                Promise {
                    try await withRetry(attempts: 3, backoff: .constant(.seconds(5))) {
                        attempts.record(())
                        throw TestError()
                    }
                }
            }
            try? await withTimeout(.seconds(1)) {
                guard isRelease else { return try await work().shielded().async() }
                try await withResource(acquire: { Promise() }, release: { work().recover { _ in } }) { Promise() }
                    .async()
            }
            try? await clock.sleep(for: .seconds(60))
            #expect(attempts.count == 3)
        }
    }

    @available(macOS 15, *)
    @Test func neitherASharedLoadNorATaskThatOutlivesTheTimeoutHasItsDeadline() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            @Sendable func secondAttempt() async throws -> Int {
                var attempts = 0
                return try await withRetry(attempts: 2, backoff: .constant(.seconds(60))) {
                    attempts += 1
                    try await clock.sleep(for: .seconds(1))
                    if attempts == 1 { throw TestError() }
                    return attempts
                }
            }
            let flight = SingleFlight<Int, Int>(finishesWork: true)
            let (loaded, left) = try await withTimeout(.seconds(10)) {
                try await clock.sleep(for: .seconds(1))
                let loaded = flight.run(0) { Promise { try await secondAttempt() } }
                try await clock.sleep(for: .seconds(2))
                return (loaded, Promise(Task(executorPreference: conf.taskExecutor) { try await secondAttempt() }))
            }
            let values = try await when(fulfilled: [loaded, left]).async()
            #expect(values == [2, 2])
        }
    }
}
