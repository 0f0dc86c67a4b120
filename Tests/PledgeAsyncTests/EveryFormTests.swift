import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct EveryFormTests {
    @Test(arguments: Form.allCases) func aFormGivesItsBodysValueOrError(form: Form) async throws {
        #expect(try await form.run { 7 } == 7)
        #expect(try await form.run { Int?.none } == nil)
        await #expect(throws: TestError(1)) { try await form.run { throw TestError(1) } }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases, [TaskPriority.low, .high])
    func aBodyHasItsCallersTaskLocalsAndPriority(form: Form, priority: TaskPriority) async {
        let call = Local.$plain.withValue("Ada") {
            Call(priority: priority) { try await form.run { (user: Local.plain, priority: Task.currentPriority) } }
        }
        await call.ended()
        #expect(call.value?.user == "Ada")
        #expect(call.value?.priority == priority)
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aCallerThatArrivesCancelledStartsNothing(form: Form) async {
        let starts = Recorder<Void>()
        let call = await Call.cancelled { try await form.run { starts.record(()) } }.ended()
        #expect(call.endedInCancellation && starts.count == 0)
    }

    @available(macOS 15, *)
    @Test(arguments: Form.unshared, Form.unshared)
    func aCancelledBodyIsWaitedForAndItsValueReturned(outer: Form, inner: Form) async {
        await withVirtualTime { clock in
            let call = Call {
                try await outer.run {
                    try await inner.run {
                        await linger(2)
                        return Task.isCancelled ? "receipt" : "never cancelled"
                    }
                }
            }
            await clock.advance(by: .seconds(1))
            call.cancel()
            await clock.advance(by: .milliseconds(999))
            #expect(call.isPending)
            await clock.advance(by: .milliseconds(1))
            #expect(call.value == "receipt" && clock.pendingTimerCount == 0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aBodyThatHeedsCancellationEndsItsCallAtOnce(form: Form) async {
        await withVirtualTime { clock in
            let call = Call { try await form.run { try await rest(60) } }
            await clock.advance(by: .seconds(1))
            call.cancel()
            await clock.advance(by: .zero)
            #expect(call.endedInCancellation && clock.pendingTimerCount == 0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aWaitThatTheClockCannotSeeHoldsIt(form: Form) async throws {
        try await withVirtualTime(advancing: .automatically, grace: .seconds(60)) { clock in
            let inside = try await withTimeout(.seconds(10)) {
                try await form.run {
                    try await rest(1)
                    try await Task.sleep(for: .milliseconds(50))
                    return 1
                }
            }
            let beside = after(.seconds(10))
            try await form.run { try await Task.sleep(for: .milliseconds(20)) }
            #expect(inside == 1 && beside.isPending && clock.elapsed == .seconds(1))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aWaitThatTheClockCanSeeLetsItMove(form: Form) async throws {
        // A hold that was not given up would outlast the test's time limit.
        try await withVirtualTime(advancing: .automatically, grace: .seconds(3_600)) { clock in
            try await form.run { try await clock.sleep(for: .seconds(5)) }
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(10)) { try await form.run { try await rest(60) } }
            }
            #expect(clock.elapsed == .seconds(15))
        }
    }

    @Test(arguments: Form.allCases) func manyCallsInOneBodyKeepNothingOfOneAnother(form: Form) async throws {
        let census = Census()
        try await PromiseQueue(concurrently: 1).perform {
            for round in 0..<300 {
                _ = try? await form.run { [token = census.token()] in
                    if round % 3 == 0 { throw TestError() }
                    return token
                }
                await census.untilEmpty()
            }
        }
        #expect(census.peak == 1)
    }
}
