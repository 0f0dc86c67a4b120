import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// Each of the three closures takes two seconds, and then notes whether it has been cancelled.
private func useResource(noting events: Recorder<String>, failingIn failing: String? = nil) async throws {
    func step(_ name: String) async throws {
        await linger(2)
        events.record(Task.isCancelled ? "cancelled \(name)" : name)
        if name == failing { throw TestError() }
    }
    try await withResource(open: { try await step("open") }, close: { try? await step("close") }) {
        try await step("use")
    }
}

@Suite(.strict, .timeLimit(.minutes(5))) struct WithResourceTests {
    @available(macOS 15, *)
    @Test(arguments: [
        (1, ["cancelled open", "close"]), (3, ["open", "cancelled use", "close"]), (5, ["open", "use", "close"]),
    ])
    func aCancellationReachesOpenAndTheUseButNeverClose(second: Int, expected: [String]) async {
        await withVirtualTime { clock in
            let events = Recorder<String>()
            let call = Call { try await useResource(noting: events) }
            await clock.advance(by: .seconds(second))
            call.cancel()
            await clock.advance(by: .seconds(2 * expected.count - second - 1))
            await clock.advance(by: .milliseconds(999))
            #expect(call.isPending)
            await clock.advance(by: .milliseconds(1))
            #expect(events.elements == expected)
            #expect(second == 1 ? call.endedInCancellation : call.value != nil)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [("open", ["open"]), ("use", ["open", "use", "close"])])
    func onlyWhatWasOpenedIsClosedAfterAnError(failing: String, expected: [String]) async {
        await withVirtualTime(advancing: .automatically) { _ in
            let events = Recorder<String>()
            await #expect(throws: TestError()) { try await useResource(noting: events, failingIn: failing) }
            #expect(events.elements == expected)
        }
    }

    @available(macOS 15, *)
    @Test func aTimeoutDuringOpenStillCloses() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let events = Recorder<String>()
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(1)) { try await useResource(noting: events) }
            }
            #expect(events.elements == ["cancelled open", "close"] && clock.elapsed == .seconds(4))
        }
    }

    @available(macOS 15, *)
    @Test func aTimeoutEndsAnOpeningThatHeedsCancellation() async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.milliseconds(200)) {
                    try await withResource(open: { try await clock.sleep(for: .seconds(5)) }, close: { Issue.record() })
                    {}
                }
            }
            #expect(clock.elapsed == .milliseconds(200))
        }
    }

    /// The first of two steps is under way at the cancellation, and the second begins after it.
    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aPromiseOrATimeoutInsideOpenStillGivesItsResource(hasTimeout: Bool) async {
        await withVirtualTime(advancing: .automatically) { clock in
            let closed = Recorder<String>()
            func step() async throws {
                if hasTimeout {
                    try await withTimeout(.seconds(9)) { try await clock.sleep(for: .seconds(2)) }
                } else {
                    try await rest(2)
                }
            }
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(1)) {
                    try await withResource {
                        try await step()
                        try await step()
                        return "connection"
                    } close: {
                        closed.record($0)
                    } _: { _ in
                        Issue.record("The use began.")
                    }
                }
            }
            #expect(closed.elements == ["connection"] && clock.elapsed == .seconds(4))
        }
    }

    @available(macOS 15, *)
    @Test func anAwaitInsideOpenHeedsACancellationOfOpensOwn() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            try await withResource {
                _ = try? await [1, 60].map(concurrently: 2) {
                    try await rest($0)
                    throw TestError()
                }
            } close: {
            } _: {
            }
            #expect(clock.elapsed == .seconds(1))
        }
    }

    @available(macOS 15, *)
    @Test func aCancelledOpeningStillLetsWhatIsInsideItBeCancelled() async {
        await withVirtualTime { clock in
            let (attempt, watched) = (Work<Void>(), Work<Void>())
            let call = Call {
                try await withResource {
                    let watchdog = Task(executorPreference: conf.taskExecutor) { try await watched.promise.async() }
                    defer { watchdog.cancel() }
                    try? await Promise { try await attempt.promise.async() }.timeout(.seconds(2)).async()
                    try await rest(1)
                } close: {
                } _: {
                }
            }
            await clock.advance(by: .seconds(1))
            call.cancel()
            await clock.advance(by: .seconds(1))
            #expect(attempt.stopCount == 1 && watched.stopCount == 0)
            await clock.advance(by: .seconds(1))
            #expect(call.endedInCancellation && watched.stopCount == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aRetryInsideCloseIgnoresTheDeadlineAround() async {
        await withVirtualTime(advancing: .automatically) { _ in
            let attempts = Recorder<Void>()
            try? await withTimeout(.seconds(1)) {
                try await withResource {
                } close: {
                    try? await withRetry(attempts: 2, backoff: .constant(.seconds(5))) {
                        attempts.record(())
                        throw TestError()
                    }
                } _: {
                }
            }
            #expect(attempts.count == 2)
        }
    }

    @available(macOS 15, *)
    @Test func openAndCloseHaveTheCallersTaskLocalsAndPriority() async {
        let seen = Recorder<Bool>()
        let look: @Sendable () -> Void = { seen.record(Local.plain == "Ada" && Task.currentPriority == .low) }
        await Local.$plain.withValue("Ada") {
            Call(priority: .low) { try await withResource(open: { look() }, close: { look() }) {} }
        }.ended()
        #expect(seen.elements == [true, true])
    }
}
