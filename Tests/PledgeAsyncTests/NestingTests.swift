import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct NestingTests {
    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aPlaceIsKeptUntilWhatItsBodyCancelledHasStopped(between: Form) async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let queue = PromiseQueue(concurrently: 1)
            let events = Recorder<String>()
            await #expect(throws: PromiseError.timedOut) {
                try await queue.perform {
                    try await between.run { try await slowToStop(5, noting: events).timeout(.seconds(1)).async() }
                }
            }
            #expect(clock.elapsed == .seconds(between == .resource ? 5 : 1))
            try await queue.perform { events.record("next at \(Int(conf.now))") }
            #expect(events.elements == ["stopped at 5", "next at 5"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aPromiseJobKeepsItsPlaceForAFormInsideIt(form: Form) async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let queue = PromiseQueue(concurrently: 1)
            let job = queue.run { Promise { try await form.run { await linger(5) } }.timeout(.seconds(1)) }
            await #expect(throws: PromiseError.timedOut) { try await job.async() }
            #expect(conf.now == 1)
            let start = try await queue.perform { conf.now }
            #expect(start == 5)
        }
    }

    @available(macOS 15, *)
    @Test func aPlaceIsNotKeptForWorkThatOthersStillWant() async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let queue = PromiseQueue(concurrently: 1)
            let shared = slowToStop(5, noting: Recorder()).shielded()
            _ = try? await queue.perform { try await shared.timeout(.seconds(1)).async() }
            let start = try await queue.perform { conf.now }
            #expect(start == 1)
            _ = try await shared.async()
        }
    }

    @available(macOS 15, *)
    @Test func theNextRunTheNextElementAndACloseWaitForTheEnd() async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let events = Recorder<String>()
            let leaveWork: @Sendable () async -> Void = {
                events.record("started at \(Int(conf.now))")
                _ = try? await slowToStop(5, noting: events).timeout(.seconds(1)).async()
            }
            let flight = LatestFlight()
            try await flight.perform { await leaveWork() }
            try await flight.perform {}
            _ = try await [0, 1].map(concurrently: 1) { _ in await leaveWork() }
            try await withResource(open: {}, close: { events.record("closed") }) { await leaveWork() }
            let turns = [0, 5, 10, 15].flatMap { ["started at \($0)", "stopped at \($0 + 5)"] }
            #expect(events.elements == turns + ["closed"])
        }
    }

    @available(macOS 15, *)
    @Test func theNextAttemptWaitsOnlyForTheOutcome() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withRetry(attempts: 3, backoff: .atOnce) {
                    try await slowToStop(60, noting: Recorder()).timeout(.seconds(1)).async()
                }
            }
            #expect(clock.elapsed == .seconds(3))
            await linger(60)
        }
    }

    @available(macOS 15, *)
    @Test func aTimeoutAroundAQueueTakesItsCallerOutOfTheLine() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let queue = PromiseQueue(concurrently: 1)
            queue.pause()
            await #expect(throws: PromiseError.timedOut) {
                try await withRetry(attempts: 2, backoff: .atOnce) {
                    try await withTimeout(.seconds(1)) { try await queue.perform {} }
                }
            }
            #expect(queue.waitingCount == 0 && queue.runningCount == 0 && clock.elapsed == .seconds(2))
        }
    }
}
