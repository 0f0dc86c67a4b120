import Dispatch
import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct CachePolicyTests {
    /// Runs `test` at the moment when the value 7 for key 0 expires. It is then usable for 5 s, and on an error for 20.
    @available(macOS 15, *)
    private func withExpiredValue(_ test: (PromiseCache<Int, Int>, Workshop, VirtualClock) async -> Void) async {
        await withVirtualTime { clock in
            let cache = PromiseCache<Int, Int>(
                lifetime: .seconds(10), staleWhileRevalidate: .seconds(5), staleIfError: .seconds(20))
            cache.set(7, for: 0)
            await clock.advance(by: .seconds(10))
            await test(cache, Workshop(), clock)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aStaleValueIsGivenAtOnceWhileOneRefreshRuns(face: Face) async {
        await withExpiredValue { cache, shop, clock in
            let first = await clock.ask(face, cache, for: 0) { shop.start(1) }
            let second = await clock.ask(face, cache, for: 0) { shop.start(2) }
            #expect(first.value == 7 && second.value == 7 && shop.started == [1] && cache.peek(0) == nil)
            await clock.perform { shop.finish(1) }
            #expect(cache.peek(0) == 1)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func pastTheFirstSpanACallerCancelsARefreshThatHasHungAndStartsAfresh(face: Face)
        async
    {
        await withExpiredValue { cache, shop, clock in
            _ = await clock.ask(face, cache, for: 0) { shop.start(1) }
            await clock.advance(by: .seconds(5))
            let late = await clock.ask(face, cache, for: 0) { shop.start(2) }
            await clock.perform { shop.finish(2) }
            #expect(late.value == 2 && shop.stopped == [1] && cache.peek(0) == 2)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aRefreshThatFailsIsReportedOnceAndTriedAgainAfterASecond(face: Face) async {
        await withExpiredValue { cache, _, clock in
            let loads = Recorder<Void>()
            let reports = await Reports.during {
                for _ in 0..<200 {
                    let read = await clock.ask(face, cache, for: 0) {
                        loads.record(())
                        return .failure()
                    }
                    #expect(read.value == 7)
                    await clock.advance(by: .milliseconds(5))
                }
            }
            #expect(loads.count == 1 && reports.map(\.kind) == [.refreshFailed])
            #expect(reports.allSatisfy { $0.description.contains("inside the load") })
            let next = await clock.ask(face, cache, for: 0) { .value(2) }
            #expect(next.value == 7 && cache.peek(0) == 2)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func anErrorThatIsNotRetriableGoesToTheCallerAndEndsTheOldValue(face: Face) async {
        await withExpiredValue { cache, _, clock in
            await clock.advance(by: .seconds(5))
            let gone = await clock.ask(face, cache, for: 0) { Promise(error: ServerError(isRetriable: false)) }
            let next = await clock.ask(face, cache, for: 0) { .failure() }
            #expect(gone.error is ServerError && next.testError != nil)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aValueWithANegativeLifetimeExpiredThatLongAgo(face: Face) async {
        await withVirtualTime { clock in
            let tokens = PromiseCache<Int, Int>(staleWhileRevalidate: .seconds(60)) { .seconds($0 - 60) }
            tokens.set(10, for: 0)
            await clock.advance(by: .seconds(9))
            let inTime = await clock.ask(face, tokens, for: 0) { .never }
            await clock.advance(by: .seconds(1))
            let atItsEnd = await clock.ask(face, tokens, for: 0) { .value(3_600) }
            #expect(inTime.value == 10 && atItsEnd.value == 3_600)
        }
    }

    @Test(arguments: [DispatchTimeInterval.seconds(.min), .nanoseconds(.min), .seconds(-2), .seconds(.max), .never])
    func anExtremeLifetimeIsKeptForEverOrNotAtAll(lifetime: DispatchTimeInterval) {
        let cache = PromiseCache<Int, Int>(lifetime: lifetime, staleIfError: .never)
        cache.set(1, for: 0)
        #expect(cache.peek(0) == ([.seconds(.max), .never].contains(lifetime) ? 1 : nil))
    }

    @available(macOS 15, *)
    @Test func aCallFromOutsideTheVirtualClockJudgesValuesByThatClock() async {
        await withVirtualTime { _ in
            let cache = PromiseCache<Int, Int>(lifetime: .milliseconds(1))
            for key in [1, 2] { cache.set(key, for: key) }
            let seenOutside = await Task.detached {
                cache.invalidate(2)
                cache.set(3, for: 3)
                return cache.peek(1)
            }.value
            #expect(seenOutside == 1 && cache.peek(1) == 1 && cache.peek(2) == nil)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases, [(19, Fate.value(7)), (20, .failed)])
    func aLoadThatFailsWithinTheSecondSpanGivesTheOldValue(face: Face, failure: (second: Int, fate: Fate)) async {
        await withExpiredValue { cache, shop, clock in
            await clock.advance(by: .seconds(5))
            let call = await clock.ask(face, cache, for: 0) { shop.start(1) }
            await clock.advance(by: .seconds(failure.second - 5))
            await clock.perform { shop.fail(1) }
            #expect(Fate(of: call) == failure.fate)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases, [false, true])
    func afterInvalidationNoStaleValueIsGivenAndNoRefreshBringsOneBack(face: Face, ofAll: Bool) async {
        await withExpiredValue { cache, shop, clock in
            _ = await clock.ask(face, cache, for: 0) { shop.start(1) }
            if ofAll { cache.invalidateAll() } else { cache.invalidate(0) }
            await clock.perform { shop.finish(1) }
            let next = await clock.ask(face, cache, for: 0) { .failure() }
            #expect(next.testError == TestError() && cache.peek(0) == nil)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aLoadFromBeforeAnInvalidationFallsBackOnNoValueOldOrNew(face: Face) async {
        await withExpiredValue { cache, shop, clock in
            await clock.advance(by: .seconds(5))
            let call = await clock.ask(face, cache, for: 0) { shop.start(1) }
            cache.invalidate(0)
            cache.set(8, for: 0)
            await clock.perform { shop.fail(1) }
            #expect(call.testError == TestError(1) && cache.peek(0) == 8)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aLoadThatBeganBeforeASetServesItsCallersAndIsNotKept(face: Face) async {
        await withVirtualTime { clock in
            let cache = PromiseCache<Int, Int>()
            let shop = Workshop()
            let call = await clock.ask(face, cache, for: 0) { shop.start(1) }
            #expect(cache.peek(0) == nil)
            cache.set(8, for: 0)
            await clock.perform { shop.finish(1) }
            #expect(call.value == 1 && cache.peek(0) == 8)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func eachValueLivesAsLongAsItSaysFromItsArrival(face: Face) async {
        await withVirtualTime { clock in
            let cache = PromiseCache<Int, Int>(capacity: 9) { .seconds($0) }
            let keys = [-1, 0, 2, 3]
            for key in keys { _ = await clock.ask(face, cache, for: key) { Promise.value(key).delay(.seconds(5)) } }
            await clock.advance(by: .seconds(5))
            #expect(keys.compactMap { cache.peek($0) } == [2, 3])
            await clock.advance(by: .seconds(2))
            #expect(keys.compactMap { cache.peek($0) } == [3])
        }
    }

    @Test func peekCountsAsAUseAndSetKeepsToTheCapacity() {
        let cache = PromiseCache<Int, Int?>(capacity: 2)
        cache.set(nil, for: 0)
        cache.set(1, for: 1)
        _ = cache.peek(0)
        cache.set(2, for: 2)
        #expect((0..<3).map { cache.peek($0) } == [.some(nil), .none, 2])
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBadSizeOrSpanFailsEveryLoadAndKeepsNothing(face: Face) async {
        await withVirtualTime { clock in
            let caches: [PromiseCache<Int, Int>] = [
                PromiseCache(lifetime: .seconds(1), staleWhileRevalidate: .seconds(-1)),
                PromiseCache(staleIfError: DispatchTimeInterval.nanoseconds(-1)),
                PromiseCache(capacity: 0) { .seconds($0) },
            ]
            for cache in caches {
                cache.set(1, for: 0)
                let call = await clock.ask(face, cache, for: 0) { .value(2) }
                #expect(call.promiseError == .badInput && cache.peek(0) == nil)
            }
        }
    }

    @available(macOS 15, *)
    @Test func spentValuesAreFreedEvenBehindOneThatLivesLong() async {
        await withVirtualTime { clock in
            let census = Census()
            let cache = PromiseCache<Int, Census.Token?>(staleIfError: .seconds(1)) { .seconds($0 == nil ? 9_999 : 1) }
            cache.set(nil, for: 0)
            for key in 1...1_000 {
                cache.set(census.token(), for: key)
                if key % 10 == 0 { await clock.advance(by: .seconds(1)) }
            }
            #expect(census.peak < 200 && cache.peek(0) != nil)
            cache.invalidateAll()
            #expect(census.live == 0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aRefreshThatHasEndedIsNotKept(face: Face) async {
        await withExpiredValue { cache, shop, clock in
            let census = Census()
            _ = await clock.ask(face, cache, for: 0) { [token = census.token()] in
                shop.start(1).get { _ in withExtendedLifetime(token) {} }
            }
            #expect(census.live == 1)
            await clock.perform { shop.finish(1) }
            await census.untilEmpty()
            #expect(census.live == 0)
        }
    }
}
