import Foundation
import PledgeAdapters
import TestSupport
import Testing

@Suite(.strict, .synchronous) struct WithCancellationScopeTests {
    let shop = Workshop()

    @Test func aFailedLimitedWhenIsOverOnlyWhenItsJobsAre() {
        let result = withCancellationScope { scope in
            when(fulfilled: 0..<9, concurrently: 3) { shop.start($0, lingers: true).cancelled(with: scope) }
        }
        shop.fail(1)
        shop.finish(0)
        #expect(result.isPending && shop.stopped == [0, 2])
        #expect(result.trace.names == ["the end of the chains in a cancelled scope"])
        shop.finish(2)
        #expect(result.testError == TestError(1) && shop.started == [0, 1, 2])
    }

    @Test func aBodyThatThrowsEndsItsScope() {
        let result = withCancellationScope { scope -> Promise<Int> in
            shop.start(0).cancelled(with: scope)
            throw TestError()
        }
        #expect(result.testError != nil && shop.stopped == [0])
    }

    @Test func aCleanupThatWaitsForAMemberIsNoDeadlock() {
        let result = withCancellationScope { scope in
            let member = shop.start(0).cancelled(with: scope)
            return shop.start(1).ensureThen { when(resolved: member).asVoid() }
        }
        result.cancel()
        #expect(result.endedInCancellation && shop.stopped.sorted() == [0, 1])
    }

    @Test func theBodyMayCancelItsScopeAndCarryOn() {
        let result = withCancellationScope { scope in
            shop.start(0).cancelled(with: scope)
            scope.cancel()
            return shop.start(1)
        }
        shop.finish(1)
        #expect(result.value == 1 && shop.stopped == [0])
    }

    @Test func anErrorThatNobodyCatchesIsReportedOnce() {
        let reports = Reports.during { _ = withCancellationScope { _ in Promise<Int>.failure() } }
        #expect(reports.map(\.kind) == [.unhandledRejection])
    }

    @MainActor @Test func theBodyRunsOnItsActorWithItsCallersContext() async throws {
        let name = Caller.named("owner") {
            withCancellationScope { _ in
                MainActor.assertIsolated()
                return Promise.value(Caller.name)
            }
        }
        #expect(try await name.async() == "owner")
    }

    /// The reference: piece 0 is the body's, even pieces linger, and the result settles when no piece is left.
    @Test func itAgreesWithTheReference() {
        for seed in 0..<200 as Range<UInt64> {
            let (shop, scopes) = (Workshop(), Recorder<CancellationScope>())
            let result = withCancellationScope { scope in
                scopes.record(scope)
                return shop.start(0, lingers: true)
            }
            var (random, live, stopped) = (SeededGenerator(seed: seed), [0], Set<Int>())
            var isCancelled = false
            while let id = live.randomElement(using: &random) {
                switch random.below(10) {
                case 0:
                    result.cancel()
                    isCancelled = true
                case 1...5 where shop.started.count < 12:
                    let id = shop.started.count
                    shop.start(id, lingers: id % 2 == 0).cancelled(with: scopes.elements[0])
                    live.append(id)
                default:
                    shop.finish(id)
                    live.removeAll { $0 == id }
                }
                if isCancelled || !live.contains(0) {
                    stopped.formUnion(live)
                    live.removeAll { $0 % 2 == 1 }
                }
                #expect(shop.stopped.sorted() == stopped.sorted() && result.isPending == !live.isEmpty, "seed \(seed)")
            }
            #expect(Fate(result) == (isCancelled ? .cancelled : .value(0)), "seed \(seed)")
        }
    }
}
