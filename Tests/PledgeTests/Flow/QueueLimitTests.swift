import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// A queue under virtual time, and what has started in it.
@available(macOS 15, *)
private struct Bench {
    let face: Face
    let clock: VirtualClock
    let queue: PromiseQueue
    let shop = Workshop()

    static func run(_ face: Face, _ limits: [PromiseQueue.Limit], maxWaiting: Int = .max, _ test: (Bench) async -> Void)
        async
    {
        await withVirtualTime { clock in
            let bench = Bench(face: face, clock: clock, queue: PromiseQueue(limits: limits, maxWaiting: maxWaiting))
            await test(bench)
            await bench.shop.finishAll(under: clock)
        }
    }

    /// A job that runs until the shop finishes it.
    @discardableResult
    func add(_ id: Int, key: String? = nil, cost: Int = 1, priority: TaskPriority = .medium) async -> Call<Int> {
        await clock.submit(face, to: queue, key: key, cost: cost, priority: priority) { [shop] in shop.start(id) }
    }

    /// A job that fails at once. Gives its error.
    @discardableResult
    func fail(key: String? = nil, with error: any Error = TestError()) async -> (any Error)? {
        await clock.submit(face, to: queue, key: key) { Promise(error: error) }.error
    }

    func finish(_ ids: Int...) async { await clock.perform { ids.forEach(shop.finish) } }

    func started(after seconds: Double) async -> [Int] {
        await clock.advance(by: .seconds(seconds))
        return shop.started
    }
}

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct QueueLimitTests {
    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aJobSpendsNoStartWhileItWaitsForAPlace(face: Face) async {
        await Bench.run(face, [.concurrently(2), .starts(1, per: .seconds(1)).perKey]) { bench in
            for (id, key) in ["a", "b", "c", "c", "c"].enumerated() { await bench.add(id, key: key) }
            await bench.clock.advance(by: .seconds(10))
            await bench.finish(0, 1)
            await bench.finish(2)
            #expect(await bench.started(after: 0.9) == [0, 1, 2])
            #expect(await bench.started(after: 0.1) == [0, 1, 2, 3])
            #expect(await bench.started(after: 1) == [0, 1, 2, 3, 4])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBlockedKeyHoldsUpNoOtherAndJobsWithNoKeyShareOne(face: Face) async {
        await Bench.run(face, [.concurrently(1).perKey]) { bench in
            for (id, key) in ["a", "a", nil, nil, "b"].enumerated() { await bench.add(id, key: key) }
            #expect(bench.shop.started == [0, 2, 4])
            await bench.finish(2, 0)
            #expect(bench.shop.started.dropFirst(3).sorted() == [1, 3])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func onlyAHigherPriorityPassesACostlyJob(face: Face) async {
        await Bench.run(face, [.cost(10, per: .seconds(60))]) { bench in
            for (id, cost) in [6, 10, 0].enumerated() { await bench.add(id, cost: cost) }
            #expect(await bench.started(after: 30) == [0])
            await bench.add(3, cost: 4, priority: .high)
            #expect(await bench.started(after: 59) == [0, 3])
            #expect(await bench.started(after: 1) == [0, 3, 1, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func cancellingACostlyJobLetsThoseBehindItGo(face: Face) async {
        await Bench.run(face, [.cost(10, per: .seconds(60))]) { bench in
            await bench.add(0, cost: 6)
            let costly = await bench.add(1, cost: 10)
            await bench.add(2, cost: 4)
            await bench.clock.perform(costly.cancel)
            #expect(costly.endedInCancellation && bench.shop.started == [0, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases, [(5, 5), (500, 60), (.infinity, 60), (.nan, 0), (-1, 0)] as [(Double, Double)])
    func aRetryAfterHoldsBackItsKeyUpToTheCeiling(face: Face, wait: (asked: Double, given: Double)) async {
        await Bench.run(face, [.retryAfter(ceiling: .seconds(60)).perKey]) { bench in
            await bench.fail(key: "a", with: ServerError(retryAfter: wait.asked))
            await bench.add(0, key: "b")
            await bench.add(1, key: "a")
            if wait.given > 0 { #expect(await bench.started(after: wait.given - 1) == [0]) }
            #expect(await bench.started(after: min(wait.given, 1)) == [0, 1])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBreakerRefusesAllThenTriesOne(face: Face) async {
        await Bench.run(face, [.concurrently(3), .breaker(failures: 2, for: .seconds(30))]) { bench in
            await bench.fail()
            await bench.add(0)
            await bench.add(1)
            await bench.clock.perform { bench.queue.setConcurrency(1) }
            let waiting = await bench.add(2)
            await bench.clock.perform { bench.shop.fail(0) }
            #expect((waiting.error as? PromiseQueue.OpenError)?.retryAfter == 30)
            // This one is from before the opening.
            await bench.finish(1)
            await bench.clock.advance(by: .seconds(10))
            #expect((await bench.fail() as? PromiseQueue.OpenError)?.retryAfter == 20)

            await bench.clock.advance(by: .seconds(20))
            bench.queue.setConcurrency(9)
            let trial = await bench.add(3)
            for id in 4...6 { await bench.add(id) }
            #expect(bench.shop.started == [0, 1, 3])
            await bench.clock.perform(trial.cancel)
            #expect(bench.shop.started == [0, 1, 3, 4])
            await bench.finish(4)
            #expect(bench.shop.started == [0, 1, 3, 4, 5, 6])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases, [29, 30]) func slowFailuresAddUpUnlessTheSpanPassesBetweenTwo(face: Face, gap: Int)
        async
    {
        await Bench.run(face, [.breaker(failures: 3, for: .seconds(30))]) { bench in
            for _ in 0..<3 {
                await bench.clock.advance(by: .seconds(gap))
                await bench.fail()
            }
            #expect(await (bench.fail() is PromiseQueue.OpenError) == (gap < 30))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func timeoutsThatAreLongerThanTheSpanOpenABreaker(face: Face) async {
        await Bench.run(face, [.concurrently(1).perKey, .breaker(failures: 3, for: .seconds(30)).perKey]) { bench in
            for id in 0..<5 { await bench.add(id, key: "a") }
            for id in 0..<5 {
                await bench.clock.advance(by: .seconds(60))
                await bench.clock.perform { bench.shop.fail(id) }
            }
            #expect(bench.shop.started == [0, 1, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aKeyIsTriedAloneUnlessItHasLongBeenUnused(face: Face) async {
        await Bench.run(face, [.breaker(failures: 1, for: .seconds(30)).perKey]) { bench in
            for key in ["a", "b"] { await bench.fail(key: key) }
            await bench.clock.advance(by: .seconds(59))
            await bench.add(0, key: "a")
            let behind = await bench.add(1, key: "a")
            await bench.clock.advance(by: .seconds(1))
            for id in 2...3 { await bench.add(id, key: "b") }
            await bench.clock.perform { bench.shop.fail(0) }
            #expect(bench.shop.started == [0, 2, 3] && behind.error is PromiseQueue.OpenError)
        }
    }

    @available(macOS 15, *)
    @Test func aBreakerCountsATimeoutOnlyInsideTheJob() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let queue = PromiseQueue(limits: [.breaker(failures: 1, for: .milliseconds(29_900))])
            let hang: @Sendable () async throws -> Void = { try await clock.sleep(for: .seconds(3_600)) }
            await #expect(throws: PromiseError.timedOut) {
                try await withTimeout(.seconds(1)) { try await queue.perform { try await hang() } }
            }
            await #expect(throws: PromiseError.timedOut) {
                try await queue.perform { try await withTimeout(.seconds(1)) { try await hang() } }
            }
            await #expect(throws: PromiseQueue.OpenError.self) { try await queue.perform {} }
            // A retry comes just late enough to be the trial.
            try await withRetry(attempts: 2) { try await queue.perform {} }
            #expect(clock.elapsed >= .milliseconds(31_900) && clock.elapsed < .milliseconds(31_901))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aJobThatCanStartNeedsNoRoomInTheLine(face: Face) async {
        await Bench.run(face, [.concurrently(1).perKey], maxWaiting: 1) { bench in
            for (id, key) in ["a", "a", "b"].enumerated() { await bench.add(id, key: key) }
            #expect(await bench.add(3, key: "b").error is PromiseQueue.FullError && bench.shop.started == [0, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func theWidthChangesAndRunningJobsCarryOn(face: Face) async {
        await Bench.run(face, [.concurrently(1)]) { bench in
            for id in 0..<5 { await bench.add(id) }
            await bench.clock.perform { bench.queue.setConcurrency(3) }
            bench.queue.setConcurrency(2)
            #expect(Reports.during { bench.queue.setConcurrency(0) }.map(\.kind) == [.badArgument])
            await bench.finish(0)
            #expect(bench.shop.started == [0, 1, 2] && bench.shop.stopped.isEmpty)
            await bench.finish(1)
            #expect(bench.shop.started == [0, 1, 2, 3])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBadLimitKeyOrCostIsBadInputAndIsNamed(face: Face) async {
        let minute = Duration.seconds(60)
        let cases: [(limit: PromiseQueue.Limit, key: String?, cost: Int, named: String)] = [
            (.concurrently(0).perKey, nil, 1, ".concurrently(0).perKey"),
            (.starts(-1, per: minute), nil, 1, ".starts(-1"),
            (.cost(5, per: .seconds(-1)), nil, 1, ".cost(5"), (.retryAfter(ceiling: .zero), nil, 1, ".retryAfter"),
            (.breaker(failures: 0, for: minute), nil, 1, ".breaker"), (.concurrently(1), "a", 1, "perKey"),
            (.concurrently(1), nil, -1, "cost is -1"), (.cost(5, per: minute).perKey, "a", 6, "at most 5"),
        ]
        for (limit, key, cost, named) in cases {
            let reports = await Reports.during {
                await Bench.run(face, [limit]) {
                    #expect(await $0.add(0, key: key, cost: cost).promiseError == .badInput)
                }
            }
            #expect(reports.map { $0.description.contains(named) } == [true], "\(reports)")
        }
    }

    @available(macOS 15, *)
    @Test func aTraceNamesTheLimitAndTheKeyOfTheMoment() async {
        await withVirtualTime { clock in
            let queue = PromiseQueue(limits: [.concurrently(1), .starts(1, per: .seconds(5)).perKey])
            let jobs = (0..<2).map { _ in queue.run(key: "a\nb") { Promise<Int>.never } }
            var remark: String? { jobs[1].trace.description.split(separator: "held back by ").last.map(String.init) }
            #expect(remark == #".starts(1, per: 5 s).perKey, with the key "a\nb""#)
            await clock.advance(by: .seconds(5))
            #expect(remark == #".concurrently(1), with the key "a\nb""#)
            queue.pause()
            #expect(remark == #"pause(), with the key "a\nb""#)
            for job in jobs { job.cancel() }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aKeyIsFreedWhenItsWindowsAndFailuresHavePassed(face: Face) async {
        struct Key: Hashable {
            let token: Census.Token

            static func == (lhs: Key, rhs: Key) -> Bool { lhs.token === rhs.token }

            func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(token)) }
        }
        let limits: [PromiseQueue.Limit] = [
            .cost(99, per: .seconds(3_600)), .starts(1, per: .seconds(1)).perKey,
            .breaker(failures: 1, for: .seconds(5)).perKey,
        ]
        await Bench.run(face, limits) { bench in
            let census = Census()
            for job in [Promise.value(1), Promise(error: TestError())] {
                _ = await bench.clock.submit(face, to: bench.queue, key: Key(token: census.token())) { job }
            }
            #expect(census.live == 2)
            await bench.clock.advance(by: .seconds(10))
            await census.untilEmpty()
        }
    }
}
