import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// `maxWait`, `finishesWork` and `flush()`.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct FinishingFlightTests {
    enum Form: CaseIterable {
        case run, enqueue, perform

        @available(macOS 15, *)
        @discardableResult
        func add(_ id: Int, to flight: LatestFlight, _ shop: Workshop, _ clock: VirtualClock) async -> Call<Int> {
            await clock.start(self == .perform ? .task : .promise) {
                self == .run ? flight.run { shop.start(id) } : flight.enqueue { try await shop.start(id).async() }
            } or: {
                try await flight.perform { try await shop.start(id).async() }
            }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func newRunsPutOffAStartForAtMostMaxWait(form: Form) async {
        await withVirtualTime { clock in
            let (flight, shop) = (LatestFlight(debounce: .seconds(2), maxWait: .seconds(5)), Workshop())
            for id in 0..<12 {
                await form.add(id, to: flight, shop, clock)
                await clock.advance(by: .seconds(1))
            }
            #expect(shop.started == [4, 9] && shop.stopped == [4, 9])
            await clock.advance(by: .seconds(1))
            #expect(shop.started == [4, 9, 11])
            await shop.finishAll(under: clock)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aRunThatHasBegunIsFinishedAndAFlushFollowsTheLatest(form: Form) async {
        await withVirtualTime { clock in
            let (flight, shop) = (LatestFlight(debounce: .seconds(60), finishesWork: true), Workshop())
            #expect(flight.flush().isFulfilled)
            let first = await form.add(0, to: flight, shop, clock)
            let firstFlush = flight.flush()
            await clock.advance(by: .zero)
            let replaced = await form.add(1, to: flight, shop, clock)
            let flush = flight.flush()
            await form.add(2, to: flight, shop, clock)
            #expect(shop.started == [0] && replaced.endedInCancellation && firstFlush.isPending)
            await clock.perform { shop.finish(0) }
            #expect(first.value == 0 && firstFlush.isFulfilled && shop.started == [0, 2] && flush.isPending)
            await clock.perform { shop.fail(2) }
            #expect(flush.error as? TestError == TestError(2) && shop.stopped.isEmpty && clock.pendingTimerCount == 0)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aLateFlushHearsThatTheLastSaveWasNotMade(form: Form) async {
        await withVirtualTime { clock in
            let (flight, shop) = (LatestFlight(debounce: .seconds(1), finishesWork: true), Workshop())
            await form.add(0, to: flight, shop, clock)
            await clock.advance(by: .seconds(1))
            await clock.perform { shop.fail(0) }
            #expect(flight.flush().error as? TestError == TestError(0))

            await form.add(1, to: flight, shop, clock)
            await clock.perform(await Form.perform.add(2, to: flight, shop, clock).cancel)
            #expect(flight.flush().isCancelled)

            await form.add(3, to: flight, shop, clock)
            await clock.advance(by: .seconds(1))
            await clock.perform { shop.finish(3) }
            #expect(flight.flush().isFulfilled)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [Form.run, .enqueue]) func onlyALaterRunStopsOneAndReleaseStartsIt(form: Form) async {
        await withVirtualTime { clock in
            let shop = Workshop()
            var flight = LatestFlight(debounce: .seconds(60), finishesWork: true)
            let save = await form.add(0, to: flight, shop, clock)
            await clock.perform(save.cancel)
            await clock.perform(flight.cancel)
            #expect(shop.started.isEmpty && save.isPending)
            await clock.perform { flight = LatestFlight() }
            await clock.perform(save.cancel)
            await clock.perform { shop.finish(0) }
            #expect(save.value == 0 && shop.stopped.isEmpty)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aFlushOfACancelledRunIsCancelledAndCancellingOneStopsNoRun(form: Form) async {
        await withVirtualTime { clock in
            let (flight, shop) = (LatestFlight(debounce: .never), Workshop())
            await form.add(0, to: flight, shop, clock)
            await clock.perform { flight.flush().cancel() }
            #expect(shop.started == [0] && shop.stopped.isEmpty)
            let flush = flight.flush()
            await clock.perform(flight.cancel)
            #expect(flush.isCancelled && shop.stopped == [0])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func theErrorOfADiscardedRunIsReportedUnlessAFlushHasIt(flushes: Bool) async {
        let reports = await Reports.during {
            await withVirtualTime { clock in
                let flight = LatestFlight(debounce: .seconds(1), finishesWork: true)
                flight.enqueue {
                    try await clock.sleep(for: .seconds(1))
                    throw TestError()
                }
                let flush = flight.flush()
                if !flushes { flush.cancel() }
                await clock.advance(by: .seconds(1))
                #expect((flush.error is TestError) == flushes)
            }
        }
        #expect(reports.map(\.kind) == (flushes ? [] : [.unhandledRejection]))
    }
}
