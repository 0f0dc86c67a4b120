import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// A job waits for the promises that were made inside it and then cancelled, and for no others.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct JobTests {
    let shop = Workshop()
    let events = Recorder<String>()
    let queue = PromiseQueue(concurrently: 1)

    /// Whether a job that runs `body` and has its result at once still has its place.
    private func isHeld(by body: @escaping @Sendable () -> Void) -> Bool {
        queue.run { Promise.value(body()) }.cauterize()
        return queue.runningCount == 1
    }

    @available(macOS 15, *)
    @Test func readingAStoredPromiseKeepsNoPlace() async {
        await withVirtualTime { clock in
            let settings = shop.unstoppableWork().timeout(.seconds(1)).recover { _ in }
            let queue = PromiseQueue(concurrently: 4)
            let jobs = (0..<10).map { _ in queue.run { settings } }
            await clock.advance(by: .seconds(1))
            #expect(jobs.allSatisfy(\.isFulfilled) && queue.runningCount == 0)
            shop.finish(0)
        }
    }

    @Test func aPromiseThatWasMadeOutsideDoesNotCount() {
        let outside = shop.slowWork()
        #expect(!isHeld { outside.cancel() })
        #expect(shop.stopped == [0])
        shop.finish(0)
    }

    @Test func aPromiseThatWasMadeInsideCountsWhetherOrNotTheResultFollowsFromIt() {
        #expect(isHeld { shop.slowWork().cancel() })
        shop.finish(0)
        #expect(queue.runningCount == 0)
    }

    @Test func workThatIsCancelledAfterItsOwnJobHasEndedCountsForTheJobAround() {
        let isHeld = isHeld {
            let work = Recorder<Promise<Int>>()
            PromiseQueue(concurrently: 1).run { Promise.value(work.record(shop.slowWork())) }.cauterize()
            work.elements[0].cancel()
        }
        #expect(isHeld)
        shop.finish(0)
        #expect(queue.runningCount == 0)
    }

    @Test func aJobThatIsLeftRunningDoesNotHoldTheJobAround() {
        #expect(!isHeld { PromiseQueue(concurrently: 1).run { shop.start(0) }.cauterize() })
        shop.finish(0)
    }

    @Test(arguments: [false, true]) func aPlainCallbackIsInsideOnlyIfItIsCarried(isCarried: Bool) {
        let callbacks = Recorder<@Sendable (()) -> Void>()
        let (result, resolver) = Promise<Void>.pending()
        queue.run {
            let callback: @Sendable (()) -> Void = { _ in shop.slowWork().cancel() }
            callbacks.record(isCarried ? conf.carrying(callback) : callback)
            return result
        }.cauterize()
        callbacks.elements[0](())
        resolver.fulfill_()
        #expect(queue.runningCount == (isCarried ? 1 : 0))
        shop.finish(0)
    }

    @Test(arguments: [false, true]) func aTaskIsInsideUnlessItIsDetached(isDetached: Bool) async throws {
        let body: @Sendable () async -> Void = { shop.slowWork().cancel() }
        try await queue.perform { await (isDetached ? Task.detached(operation: body) : Task(operation: body)).value }
        #expect(queue.runningCount == (isDetached ? 0 : 1))
        shop.finish(0)
    }

    /// In a process of its own, where the hook is added before any context exists.
    @Test func theHookOfAnOutsidePromiseIsNoPartOfTheJobThatCancelsIt() async {
        await #expect(processExitsWith: .success) {
            let (shop, queue) = (Workshop(), PromiseQueue(concurrently: 1))
            let (outside, resolver) = Promise<Void>.pending()
            resolver.onCancel { shop.slowWork().cancel() }
            queue.run(on: nil) { Promise.value(outside.cancel()) }.cauterize()
            #expect(shop.stopped == [0] && queue.runningCount == 0)
            shop.finish(0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aResourceOutlastsTheWorkOfAGuaranteeThatHadAName(ofGuarantees: Bool)
        async throws
    {
        try await withVirtualTime(advancing: .automatically) { clock in
            @Sendable func query() -> Promise<Void> {
                Promise {
                    await after(.seconds(5)).async()
                    events.record("query")
                }
            }
            try await withResource(open: {}, close: { events.record("close") }) {
                if ofGuarantees {
                    let queries = [query(), query()].map { $0.recover { _ in } }
                    _ = try? await when(guarantees: queries).timeout(.seconds(1)).async()
                } else {
                    let all = when(resolved: [query(), query()])
                    _ = try? await all.timeout(.seconds(1)).async()
                }
            }
            #expect(events.elements == ["query", "query", "close"] && clock.elapsed == .seconds(5))
        }
    }

    @available(macOS 15, *)
    @Test func aTimedOutGuaranteeOfATaskKeepsItsPlace() async {
        await withVirtualTime { clock in
            let task = Task { await events.elements(awaiting: 1).count }
            let job = queue.run { Guarantee(task).timeout(.seconds(1)) }
            await clock.advance(by: .seconds(1))
            #expect(job.promiseError == .timedOut && queue.runningCount == 1)
            events.record("go on")
            await queue.idle().async()
        }
    }

    @Test(arguments: [false, true]) func aScopeWaitsForAChainThatIsShieldedOrWasMadeOutside(isShielded: Bool) {
        let outside = isShielded ? nil : shop.slowWork()
        let result = withCancellationScope { scope in
            (outside ?? shop.start(0).shielded()).cancelled(with: scope)
            return Promise()
        }
        #expect(result.isPending)
        shop.finish(0)
        #expect(result.isFulfilled)
    }

    @available(macOS 15, *)
    @Test func aClientThatKeepsItsResolversUntilItIsClosedIsClosed() async {
        await withVirtualTime { clock in
            let resolvers = Recorder<Resolver<Void>>()
            let result = withResource(acquire: { Promise() }, release: { .value(events.record("close")) }) {
                Promise(resolver: resolvers.record).timeout(.seconds(1))
            }
            await clock.advance(by: .seconds(1))
            #expect(result.promiseError == .timedOut && events.elements == ["close"])
        }
    }

    @Test func aCancelledLoadCountsForTheCallerWhoLeftLast() {
        let flight = SingleFlight<Int, Int>()
        let queues = [PromiseQueue(concurrently: 1), PromiseQueue(concurrently: 1)]
        let callers = queues.map { $0.run { flight.run(0) { shop.slowWork() }.branch() } }
        for caller in callers { caller.cancel() }
        #expect(shop.stopped == [0] && queues.map(\.runningCount) == [0, 1])
        shop.finish(0)
        #expect(queues[1].runningCount == 0)
    }

    @available(macOS 15, *)
    @Test func aWriteWithNoHookIsReportedOnceAndOneThatIsWaitedForLandsInOrder() async {
        await withVirtualTime { clock in
            let writes = Recorder<Resolver<Void>>()
            let line: UInt = #line + 3
            let reports = Reports.during {
                for _ in 0..<2 {
                    queue.run { Promise(resolver: writes.record) }.cancel()
                }
            }
            #expect(reports.map(\.kind) == [.cancelledWithoutHook] && writes.count == 2)
            let text = reports.map(\.description).joined()
            #expect(
                text.contains("JobTests.swift:\(line) ") && text.contains("onCancelRequest")
                    && text.contains("onCancel "))

            let first = queue.run {
                Promise<Void> { seal in
                    seal.onCancelRequest {}
                    writes.record(seal)
                }.timeout(.seconds(1))
            }
            queue.run { Promise.value(events.record("second write")) }.cauterize()
            await clock.advance(by: .seconds(1))
            #expect(first.promiseError == .timedOut && events.count == 0)
            writes.elements[2].fulfill_()
            #expect(events.count == 1)
        }
    }

    @Test func noOtherResolverIsReportedForHavingNoHook() {
        let kept = Recorder<Resolver<Void>>()
        let (flight, inner) = (LatestFlight(), PromiseQueue(concurrently: 1))
        inner.pause()
        let reports = Reports.during {
            Promise(resolver: kept.record).cancel()
            flight.run { Promise(resolver: kept.record) }.cancel()
            let work: [@Sendable () -> Promise<Void>] = [
                {
                    Promise {
                        kept.record($0)
                        $0.listens(for: "a tap")
                    }
                },
                {
                    Promise {
                        kept.record($0)
                        $0.onCancel {}
                    }
                },
                { inner.run { Promise() } }, { PromiseOperation { Promise() }.keptUntilSettled },
                { LatestFlight(debounce: .seconds(60)).run { Promise() } }, { .never },
            ]
            for start in work { queue.run { start() }.cancel() }
        }
        #expect(reports.isEmpty && queue.runningCount == 0)
    }

    @Test(arguments: [1, 2]) func aJobThatEnqueuesTheNextKeepsNoEarlierOne(width: Int) {
        let (queue, manual) = (PromiseQueue(concurrently: width), ManualDispatcher())
        let (jobs, counts) = (Recorder<@Sendable () -> Bool>(), Recorder<Int>())
        @Sendable func enqueue(_ left: Int) {
            queue.run(on: manual) {
                jobs.record { [weak job = Job.current] in job != nil }
                if left > 0 { enqueue(left - 1) } else { counts.record(jobs.elements.count { $0() }) }
                return Promise()
            }.cauterize()
        }
        enqueue(1_000)
        manual.runAll()
        #expect(counts.count == 1 && counts.elements[0] <= 4)
    }

    @Test(arguments: [false, true]) func nestedScopesWithAChainEachEndInLinearTimeAndConstantStack(isCancelled: Bool) {
        let manual = ManualDispatcher()
        @Sendable func nest(_ depth: Int) -> Promise<Int> {
            withCancellationScope(on: manual) { scope in
                Promise<Void>.never.ensure { events.record("stopped") }.cancelled(with: scope)
                return depth == 1 ? shop.start(0) : nest(depth - 1)
            }
        }
        // Going up through all the scopes around each would take longer than the test may.
        let result = nest(20_000)
        manual.runAll()
        if isCancelled { result.cancel() } else { shop.finish(0) }
        #expect(Fate(result) == (isCancelled ? .cancelled : .value(0)) && events.count == 20_000)
    }
}

extension PromiseOperation {
    fileprivate var keptUntilSettled: Promise<T> { promise.ensure(on: nil) { withExtendedLifetime(self) {} } }
}
