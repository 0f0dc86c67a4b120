import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// Work has ended when its promise has settled and everything that it cancelled has stopped.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct EndingTests {
    /// Something that waits for the end of a piece of work.
    enum Waiter: CaseIterable {
        case queue, limitedWhen, latestFlight, resource, scopeBody, scopeMember

        /// Starts `work`, lets its time run out, and has `next` called when the waiter takes it to have ended.
        @available(macOS 15, *)
        func run(
            _ work: @escaping @Sendable () -> Promise<Int>, on clock: VirtualClock,
            then next: @escaping @Sendable () -> Guarantee<Void>
        ) async -> LatestFlight {
            let flight = LatestFlight()
            switch self {
            case .queue:
                let queue = PromiseQueue(concurrently: 1)
                queue.run { work() }.catch { _ in }
                queue.run { next() }.cauterize()
            case .limitedWhen:
                when(resolved: 0..<2, concurrently: 1) { $0 == 0 ? work().asVoid() : Promise(next()) }.cauterize()
            case .latestFlight:
                flight.run { work() }.catch { _ in }
            case .resource:
                withResource(acquire: { Promise() }, release: { next() }) { work() }.catch { _ in }
            case .scopeBody:
                withCancellationScope { _ in work() }.ensureThen { next() }.catch { _ in }
            case .scopeMember:
                withCancellationScope { scope in
                    work().catch { _ in }.cancelled(with: scope)
                    return after(Cutoff.delay * 2)
                }
                .ensureThen { next() }.cauterize()
            }
            await clock.advance(by: Cutoff.delay * 2)
            if self == .latestFlight { flight.run { next() }.cauterize() }
            return flight
        }
    }

    /// How often the waiter had gone on while the piece was still running, and how often once it was finished.
    @available(macOS 15, *)
    private func steps(of waiter: Waiter, around cutoff: Cutoff, in shop: Workshop) async -> [Int] {
        await withVirtualTime { clock in
            let outcomes = Recorder<Duration>()
            let steps = Recorder<Void>()
            let work: @Sendable () -> Promise<Int> = {
                cutoff.start(shop).onSettled { _ in outcomes.record(clock.elapsed) }
            }
            let flight = await waiter.run(work, on: clock) { .value(steps.record(())) }
            #expect(outcomes.elements == [Cutoff.delay], "The outcome stays on time")
            #expect(shop.started == [0])
            let early = steps.count
            shop.finish(0)
            return withExtendedLifetime(flight) { [early, steps.count] }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Waiter.allCases, Cutoff.awaited)
    func aWaiterGoesOnOnlyWhenCancelledWorkHasStopped(waiter: Waiter, cutoff: Cutoff) async {
        #expect(await steps(of: waiter, around: cutoff, in: Workshop()) == [0, 1])
    }

    @available(macOS 15, *)
    @Test(arguments: Waiter.allCases, Cutoff.unawaited)
    func nothingWaitsForWorkThatWasNotCancelled(waiter: Waiter, cutoff: Cutoff) async {
        let shop = Workshop()
        #expect(await steps(of: waiter, around: cutoff, in: shop) == [1, 1])
        #expect(shop.stopped.isEmpty)
    }

    @available(macOS 15, *)
    @Test func aSerialQueueRunsSlowJobsOneAtATimeAndEachTimesOutOnTime() async {
        await withVirtualTime { clock in
            let queue = PromiseQueue(concurrently: 1)
            let shop = Workshop()
            let jobs = (0..<3).map { id in queue.run { shop.slowWork(id).timeout(.milliseconds(30)) } }
            for id in 0..<3 {
                await clock.advance(by: .milliseconds(30))
                #expect(jobs[id].promiseError == .timedOut)
                await clock.advance(by: .milliseconds(270))
                #expect(shop.started == Array(0...id))
                shop.finish(id)
            }
        }
    }

    @available(macOS 15, *)
    @Test func aResourceIsReleasedOnlyAfterAnAsyncBodyThatTimedOutHasReturned() async {
        await withVirtualTime { clock in
            let events = Recorder<String>()
            let mayReturn = Recorder<Void>()
            let result = withResource(acquire: { Promise() }, release: { .value(events.record("release")) }) {
                Promise<Void> {
                    events.record("use begins")
                    await mayReturn.elements(awaiting: 1)
                    events.record("use ends")
                }
                .timeout(.milliseconds(30))
            }
            await events.elements(awaiting: 1)
            await clock.advance(by: .milliseconds(300))
            mayReturn.record(())
            #expect(await events.elements(awaiting: 3) == ["use begins", "use ends", "release"])
            await #expect(throws: PromiseError.timedOut) { try await result.async() }
        }
    }

    @Test func aRunThatReplacesAJoinWaitsForItsSlowInput() {
        let flight = LatestFlight()
        let shop = Workshop()
        let old = flight.run { when(fulfilled: shop.slowWork(0), shop.start(1)) }
        let new = flight.run { shop.start(2) }
        #expect(old.endedInCancellation && shop.stopped.sorted() == [0, 1])
        #expect(shop.started == [0, 1])
        shop.finish(0)
        shop.finish(2)
        #expect(withExtendedLifetime(flight) { new.value } == 2)
    }

    @available(macOS 15, *)
    @Test func theNextAttemptOfARetryDoesNotWaitForTheLastToStop() async {
        await withVirtualTime { clock in
            let shop = Workshop()
            let result = retry(attempts: 2, backoff: .atOnce) {
                shop.slowWork(shop.started.count).timeout(.milliseconds(30))
            }
            await clock.advance(by: .milliseconds(30))
            shop.finish(1)
            #expect(result.value == 1 && shop.stopped == [0])
            shop.finish(0)
        }
    }

    static let endlessUses: [Passage] = [
        Passage("never") { $0 },
        Passage("steps after never") { $0.map { $0 }.then { Promise.value($0) } },
        Passage("a join of never") { race([$0, .never]) },
    ]

    @Test(arguments: endlessUses) func aResourceIsReleasedWhenAChainThatNeverEndsIsDropped(use: Passage) {
        let releases = Recorder<Void>()
        var chain: Finalizer? = withResource(acquire: { Promise() }, release: { .value(releases.record(())) }) {
            use.apply(.never)
        }
        .catch { _ in }
        withExtendedLifetime(chain) { #expect(releases.count == 0) }
        chain = nil
        #expect(releases.count == 1)
    }
}
