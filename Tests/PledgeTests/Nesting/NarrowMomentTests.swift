import Pledge
import PledgeTesting
import TestSupport
import Testing

/// The rules of cancelling and ending, at the moments when two parts of the box meet.
@Suite(.strict, .synchronous) struct NarrowMomentTests {
    let shop = Workshop()
    let events = Recorder<String>()
    let manual = ManualDispatcher()

    @Test(arguments: [false, true]) func aGuaranteeThatACancelledHandlerReturnsIsWaitedFor(isJob: Bool) {
        let own = Recorder<Promise<Void>>()
        let start = { @Sendable in
            own.elements[0].cancel()
            return shop.start(1, lingers: true).recover { _ in Guarantee.value(0) }
        }
        withCancellationScope { _ in
            let chain =
                isJob
                ? when(fulfilled: [0], concurrently: 1, on: manual) { _ in start() }.asVoid()
                : Promise().then(on: manual, start).asVoid()
            own.record(chain)
            return chain
        }
        .catch { _ in }.finally { events.record("ended") }
        manual.runAll()
        #expect(shop.stopped == [1] && events.count == 0)
        shop.finish(1)
        #expect(events.count == 1)
    }

    @Test func aHookRunsBeforeTheCleanupThoughTheWorkFinishesFirst() {
        let work = Work<Int>()
        work.resolver.onCancel { events.record("hook") }
        work.promise.ensure { events.record("ensure") }.cancel(on: manual)
        work.resolver.fulfill(1)
        manual.runAll()
        #expect(events.elements == ["hook", "ensure"])
    }

    @Test func workThatIsWaitedForAndHasFinishedIsNotToldToStop() {
        shop.start(1, lingers: true).ensure { events.record("ensure") }.cancel(on: manual)
        shop.finish(1)
        manual.runAll()
        #expect(events.elements == ["ensure"] && shop.stopped.isEmpty)
    }

    @available(macOS 15, *)
    @Test(arguments: [1, 2, 3], [false, true]) func aRingThroughJoinsEnds(joins: Int, isCancelled: Bool) async {
        await withVirtualTime { clock in
            let (start, resolver) = Promise<Int>.pending()
            let end = (0..<joins).reduce(start) { ring, index in ring.timeout(.seconds(10 - index)) }
            resolver.adopt(end)
            if isCancelled { end.cancel() } else { await clock.advance(by: .seconds(10)) }
            #expect(end.error != nil)
        }
    }

    @Test func manyMembersThatEachLeaveWorkStoppingEndALongChainInLinearTime() {
        let count = 20_000
        let scoped = withCancellationScope { scope in
            for id in 0..<count {
                race([shop.start(id, lingers: true), .never]).ensure(on: manual) {}.cancelled(with: scope)
            }
            return Promise()
        }
        let end = (0..<count).reduce(scoped) { chain, _ in chain.get {} }
        manual.runAll()
        #expect(end.isPending)
        for id in 0..<count { shop.finish(id) }
        #expect(end.isFulfilled)
    }

    @Test func aScopeOfEveryRoundOfAPollIsCancelledInLinearTime() {
        let scope = CancellationScope()
        @Sendable func poll(_ left: Int) -> Promise<Int> {
            Promise().then(on: manual) { left == 0 ? shop.start(1, lingers: true) : poll(left - 1) }.cancelled(
                with: scope)
        }
        let chain = poll(50_000)
        manual.runAll()
        scope.cancel()
        shop.finish(1)
        #expect(chain.endedInCancellation)
    }

    @MainActor @Test func aHandlerThatNeedsNoHopStillWaitsForAnEarlierOne() async throws {
        let shared = Guarantee.value(())
        shared.done(on: .main) { events.record("first") }
        shared.done { events.record("second") }
        #expect(await events.elements(awaiting: 2) == ["first", "second"])
    }
}
