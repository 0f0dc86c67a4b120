import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct SharedValueTests {
    @available(macOS 15, *)
    @Test func sharedWorkOutlivesItsFirstCallerAndKeepsItsTaskLocals() async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, String?>()
            let first = Local.$plain.withValue("Ada") {
                Call {
                    try await flight.value(for: 0) {
                        try await rest(5)
                        return Local.plain
                    }
                }
            }
            await clock.advance(by: .zero)
            let second = Call { try await flight.value(for: 0) { "a second load" } }
            let third = flight.run(0) { Promise<String?>.value("a third load") }
            await clock.advance(by: .zero)
            first.cancel()
            await clock.advance(by: .zero)
            #expect(first.endedInCancellation && second.isPending)
            await clock.advance(by: .seconds(5))
            #expect(second.value == "Ada" && third.value == "Ada")
        }
    }

    @available(macOS 15, *)
    @Test func aCallerJoinsAPromiseJobAndTheLastToLeaveCancelsIt() async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, Int>()
            let work = Work<Int>()
            let first = flight.run(0) { work.promise }
            let second = Call { try await flight.value(for: 0) { 2 } }
            await clock.advance(by: .zero)
            first.cancel()
            #expect(work.stopCount == 0)
            second.cancel()
            await clock.advance(by: .zero)
            #expect(second.endedInCancellation && work.stopCount == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aCallerThatIsCancelledAsAPromiseJobsValueArrivesGetsIt() async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, Int>()
            let work = Work<Int>()
            let first = flight.run(0) { work.promise }
            let second = Call { try await flight.value(for: 0) { 2 } }
            await clock.advance(by: .zero)
            first.onSettled { _ in second.cancel() }
            work.resolver.fulfill(1)
            await clock.advance(by: .zero)
            #expect(second.value == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aFlightThatFinishesItsWorkLetsItsLastCallerLeaveAtOnce() async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, Int>(finishesWork: true)
            let first = Call {
                try await flight.value(for: 0) {
                    try await rest(5)
                    return 1
                }
            }
            await clock.advance(by: .zero)
            first.cancel()
            await clock.advance(by: .zero)
            #expect(first.endedInCancellation)
            let second = Call { try await flight.value(for: 0) { 2 } }
            await clock.advance(by: .seconds(5))
            #expect(second.value == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aCallerDoesNotJoinWorkThatIsStoppingAndItsLateValueIsNotKept() async {
        await withVirtualTime { clock in
            let cache = PromiseCache<Int, Int>()
            let first = Call {
                try await cache.value(for: 0) {
                    await linger(5)
                    return 1
                }
            }
            await clock.advance(by: .zero)
            first.cancel()
            let second = Call { try await cache.value(for: 0) { 2 } }
            await clock.advance(by: .seconds(5))
            #expect(first.endedInCancellation && second.value == 2 && cache.peek(0) == 2)
        }
    }

    @available(macOS 15, *)
    @Test func aLoadWithItsOwnTimeoutLetsTheNextCallerStartAfresh() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let cache = PromiseCache<Int, Int>()
            await #expect(throws: PromiseError.timedOut) {
                try await cache.value(for: 0) {
                    try await withTimeout(.seconds(10)) { try await Promise<Int>.never.async() }
                }
            }
            let value = try await cache.value(for: 0) { 2 }
            #expect(value == 2 && clock.elapsed == .seconds(10))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [Form.flight, .cache]) func theLastCallerLeavesAtOnceAndItsJobWaitsForTheLoad(form: Form)
        async throws
    {
        try await withVirtualTime(advancing: .automatically) { clock in
            let queue = PromiseQueue(concurrently: 1)
            await #expect(throws: PromiseError.timedOut) {
                try await queue.perform {
                    try await withTimeout(.seconds(1)) { try await form.run { await linger(5) } }
                }
            }
            #expect(clock.elapsed == .seconds(1))
            let start = try await queue.perform { conf.now }
            #expect(start == 5)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aLoadRisesToThePriorityOfItsMostUrgentCaller(isBatch: Bool) async {
        let seen = Recorder<TaskPriority>()
        let joined = Recorder<Void>()
        // The load polls, as nothing tells a task that it has been raised. If it never is, the test runs out of time.
        @Sendable func load() async -> Int {
            seen.record(Task.currentPriority)
            while Task.currentPriority < .high, !Task.isCancelled { await Task.yield() }
            return 1
        }
        let flight = SingleFlight<Int, Int>()
        let batcher = PromiseBatcher<Int, Int>(maxSize: 2, window: .seconds(3_600)) { _ in await [0: load(), 1: 1] }
        let first = Call(priority: .background) {
            let promise = isBatch ? batcher.run(0) : nil
            joined.record(())
            if let promise { return try await promise.async() }
            return try await flight.value(for: 0) { await load() }
        }
        if isBatch { await joined.elements(awaiting: 1) } else { await seen.elements(awaiting: 1) }
        let second = Call(priority: .high) { try await isBatch ? batcher.value(for: 1) : flight.value(for: 0) { 2 } }
        #expect(await [first.ended().value, second.ended().value] == [1, 1])
        #expect(isBatch || seen.elements == [.background])
    }

    @Test func bothFormsShareTheKeptValuesEvenNil() async throws {
        let cache = PromiseCache<Int, Int?>()
        #expect(try await cache.value(for: 0) { nil } == nil)
        #expect(try await cache.value(for: 0) { 1 } == nil)
        #expect(cache.run(0, on: nil) { Promise<Int?>.value(1) }.value == .some(nil))
    }

    @Test func aBadCacheThrows() async {
        await #expect(throws: PromiseError.badInput) {
            try await PromiseCache<Int, Int>(capacity: 0).value(for: 0) { 1 }
        }
    }
}
