import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct PromiseCacheTests {
    let shop = Workshop()

    /// Work is numbered in the order it starts.
    func run(_ cache: PromiseCache<String, Int>, _ key: String = "a") -> Promise<Int> {
        cache.run(key) { shop.start(shop.started.count) }
    }

    @Test func callersShareTheWorkAndThenItsValue() {
        let cache = PromiseCache<String, Int>()
        let callers = [run(cache), run(cache)]
        callers[0].cancel()
        shop.finish(0)
        #expect((callers + [run(cache)]).map(Fate.init) == [.cancelled, .value(0), .value(0)] && shop.started == [0])
    }

    @Test func neitherAFailureNorCancelledWorkIsKept() {
        let cache = PromiseCache<String, Int>()
        let first = run(cache)
        shop.fail(0)
        run(cache).cancel()
        #expect(first.isRejected && run(cache).isPending && shop.started == [0, 1, 2] && shop.stopped == [1])
    }

    @Test(arguments: [false, true]) func invalidatedWorkServesItsCallersButIsNotKeptOrJoined(all: Bool) {
        let cache = PromiseCache<String, Int>()
        let old = run(cache)
        all ? cache.invalidateAll() : cache.invalidate("a")
        let new = run(cache)
        shop.finish(1)
        shop.finish(0)
        #expect([old, new, run(cache)].map(\.value) == [0, 1, 1])
    }

    @Test func theValueUsedLeastRecentlyIsFreedFirst() {
        let (cache, census, loads) = (PromiseCache<Int, Census.Token>(capacity: 2), Census(), Recorder<Int>())
        for key in [1, 2, 1, 3, 1, 2] {
            _ = cache.run(key) {
                loads.record(key)
                return Promise.value(census.token())
            }
        }
        #expect(loads.elements == [1, 2, 3, 2] && census.live == 2)
        cache.invalidateAll()
        #expect(census.live == 0)
    }

    @available(macOS 15, *)
    @Test func aValueExpiresOnTheDotCountedFromItsArrivalWithNoTimer() async {
        await withVirtualTime { clock in
            let cache = PromiseCache<String, Int>(lifetime: .milliseconds(200))
            _ = run(cache)
            await clock.advance(by: .milliseconds(100))
            shop.finish(0)
            await clock.advance(by: .milliseconds(199))
            #expect(run(cache).value == 0 && clock.pendingTimerCount == 0)
            await clock.advance(by: .milliseconds(1))
            #expect(run(cache).isPending)
        }
    }

    @available(macOS 15, *)
    @Test func expiredValuesDoNotPileUp() async {
        await withVirtualTime { clock in
            let (cache, census) = (PromiseCache<Int, Census.Token>(lifetime: .seconds(3)), Census())
            for key in 0..<50 {
                _ = cache.run(key) { Promise.value(census.token()) }
                await clock.advance(by: .seconds(1))
            }
            withExtendedLifetime(cache) { #expect(census.live == 3) }
        }
    }

    @Test func aLifetimeOfZeroKeepsNothingAndACapacityOfZeroIsBadInput() {
        let cache = PromiseCache<String, Int>(lifetime: .seconds(-1))
        #expect([1, 2].map { value in cache.run("a") { Promise.value(value) }.value } == [1, 2])
        #expect(run(PromiseCache(capacity: 0)).promiseError == .badInput && shop.started == [])
    }

    @MainActor @Test func theBodyRunsOnItsActorWithItsCallersContext() async throws {
        let name = Caller.named("first") {
            PromiseCache<Int, String>().run(0) {
                MainActor.assertIsolated()
                return Promise.value(Caller.name)
            }
        }
        #expect(try await name.async() == "first")
    }

    /// Under the lock, any of these calls would deadlock.
    @Test func keysAndValuesMayUseTheCacheWhileTheyAreFreed() {
        final class Nosy: Hashable, Sendable {
            let id: Int
            let look: @Sendable () -> Void
            init(_ id: Int, look: @escaping @Sendable () -> Void = {}) { (self.id, self.look) = (id, look) }
            deinit { look() }
            func hash(into hasher: inout Hasher) {}
            static func == (lhs: Nosy, rhs: Nosy) -> Bool { lhs.id == rhs.id }
        }
        let (cache, flight) = (PromiseCache<Nosy, Nosy>(capacity: 2), SingleFlight<Nosy, Int>())
        let look: @Sendable () -> Void = {
            cache.invalidate(Nosy(-1))
            flight.cancel(Nosy(-1))
        }
        let ids = [1, 2, 1, 3, 4]
        #expect(
            ids.map { id in cache.run(Nosy(id, look: look)) { Promise.value(Nosy(id, look: look)) }.value?.id } == ids)
        let callers = ids.map { id in flight.run(Nosy(id, look: look)) { shop.start(id) } }
        ids.forEach(shop.finish)
        #expect(callers.map(\.value) == ids && shop.started == [1, 2, 3, 4])
        cache.invalidate(Nosy(3))
        cache.invalidateAll()
    }
}
