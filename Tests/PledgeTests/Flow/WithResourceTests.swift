import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct WithResourceTests {
    /// The pieces of work, by number.
    let acquiring = 0, using = 1, releasing = 2
    let shop = Workshop()

    func borrow(on dispatcher: (any Dispatcher)? = nil, shieldsUse: Bool = false) -> Promise<Int> {
        withResource(
            on: dispatcher, acquire: { shop.start(acquiring) },
            release: { _ in shop.start(releasing).asVoid().recover { _ in } }
        ) { _ in
            shieldsUse ? shop.start(using).shielded() : shop.start(using, lingers: true)
        }
    }

    @Test(arguments: [false, true]) func theOutcomeOfTheUseComesAfterTheRelease(fails: Bool) {
        let result = borrow()
        shop.finish(acquiring)
        fails ? shop.fail(using) : shop.finish(using)
        #expect(result.isPending && shop.started == [acquiring, using, releasing])
        shop.finish(releasing)
        #expect(Fate(result) == (fails ? .failed : .value(using)))
    }

    @Test func aUseThatThrowsIsReleased() {
        let released = Recorder<Int>()
        let result = withResource(acquire: { Guarantee.value(7) }, release: { Guarantee.value(released.record($0)) }) {
            _ -> Promise<Int> in throw TestError()
        }
        #expect(result.testError != nil && released.elements == [7])
    }

    @Test func aFailedAcquisitionReleasesNothingAndStillNeedsACatch() {
        let reports = Reports.during {
            _ = borrow()
            shop.fail(acquiring)
        }
        #expect(reports.map(\.kind) == [.unhandledRejection] && shop.started == [acquiring])
    }

    @available(macOS 15, *)
    @Test func aResourceThatArrivesAfterATimeoutIsReleasedUnused() async {
        await withVirtualTime { clock in
            let result = borrow().timeout(.seconds(1))
            await clock.advance(by: .seconds(1))
            #expect(result.promiseError == .timedOut && shop.stopped == [])
            shop.finish(acquiring)
            #expect(shop.started == [acquiring, releasing])
        }
    }

    @MainActor @Test func eachClosureRunsOnItsActorWithItsCallersContext() async throws {
        var names: [String] = []
        let note: @MainActor () -> Guarantee<Void> = {
            MainActor.assertIsolated()
            names.append(Caller.name)
            return after(seconds: 0)
        }
        try await Caller.named("owner") { withResource(acquire: { note() }, release: { note() }) { note() } }.async()
        #expect(names == ["owner", "owner", "owner"])
    }

    @Test func aTraceShowsWhatACancelledResultWaitsFor() {
        let result = borrow(shieldsUse: true)
        shop.finish(acquiring)
        result.cancel()
        #expect(result.trace.names == ["the end of a resource's use"] && result.trace.kinds.last == "resolver")
        shop.finish(using)
    }

    /// The reference is a machine of stages. Each closure takes a hop, so a cancellation can land between any two.
    @Test func itAgreesWithTheReferenceWhereverACancellationLands() {
        enum Stage: Equatable {
            case queued(Int)
            case running(Int)
            case ended
        }
        for seed in 0..<300 as Range<UInt64> {
            let (test, hops) = (Self(), ManualDispatcher())
            let result = test.borrow(on: hops, shieldsUse: seed % 2 == 0)
            var (random, stage, started) = (SeededGenerator(seed: seed), Stage.queued(acquiring), [Int]())
            var (isCancelled, fate) = (false, Fate.value(using))
            while stage != .ended {
                switch (random.below(8), stage) {
                case (0, _):
                    result.cancel()
                    isCancelled = true
                case (_, .queued(let piece)):
                    hops.runNext()
                    if isCancelled, piece != releasing {
                        stage = piece == acquiring ? .ended : .queued(releasing)
                    } else {
                        stage = .running(piece)
                        started.append(piece)
                    }
                case (1...2, .running(let piece)) where piece != releasing:
                    test.shop.fail(piece)
                    (stage, fate) = (piece == acquiring ? .ended : .queued(releasing), .failed)
                case (_, .running(let piece)):
                    test.shop.finish(piece)
                    stage = piece == releasing ? .ended : .queued(isCancelled ? releasing : piece + 1)
                case (_, .ended):
                    break
                }
                #expect(test.shop.started == started && result.isPending == (stage != .ended), "seed \(seed)")
            }
            #expect(Fate(result) == (isCancelled ? .cancelled : fate) && hops.count == 0, "seed \(seed)")
            #expect(test.shop.stopped.allSatisfy { $0 == using }, "seed \(seed)")
        }
    }
}
