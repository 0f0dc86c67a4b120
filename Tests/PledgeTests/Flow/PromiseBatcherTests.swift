import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// A batcher that doubles positive keys, taking a second over each batch, and what it was asked.
@available(macOS 15, *)
private struct Doubler {
    let batches = Recorder<[Int]>()
    let stops = Recorder<Void>()
    let batcher: PromiseBatcher<Int, Int>

    init(_ face: Face, maxSize: Int = 9, window: Duration = .seconds(5)) {
        batcher = face.batcher(maxSize: maxSize, window: window) { [batches, stops] keys in
            batches.record(keys)
            let values = Dictionary(uniqueKeysWithValues: keys.filter { $0 > 0 }.map { ($0, 2 * $0) })
            return Promise.value(values).delay(.seconds(1)).onSettled { if case .failure = $0 { stops.record(()) } }
        }
    }

    func ask(_ face: Face, for keys: [Int], on clock: VirtualClock) async -> [Call<Int>] {
        var calls: [Call<Int>] = []
        for key in keys { calls.append(await clock.ask(face, batcher, for: key)) }
        return calls
    }
}

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct PromiseBatcherTests {
    @available(macOS 15, *)
    @Test(arguments: Face.allCases, Face.allCases)
    func keysWithinTheWindowOfTheFirstGoInOneCallEachOnceInOrder(loader: Face, caller: Face) async {
        await withVirtualTime { clock in
            let doubler = Doubler(loader)
            var calls = await doubler.ask(caller, for: [3, 1], on: clock)
            await clock.advance(by: .seconds(4))
            calls += await doubler.ask(caller, for: [3, 2], on: clock)
            #expect(doubler.batches.count == 0)
            await clock.advance(by: .seconds(2))
            #expect(doubler.batches.elements == [[3, 1, 2]] && calls.map(\.value) == [6, 2, 6, 4])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aFullBatchGoesAtOnceAndALaterCallerGoesInTheNext(face: Face) async {
        await withVirtualTime { clock in
            let doubler = Doubler(face, maxSize: 2)
            let calls = await doubler.ask(face, for: [1, 1, 2, 1], on: clock)
            await clock.advance(by: .seconds(1))
            #expect(calls.map(\.value) == [2, 2, 4, nil])
            await clock.advance(by: .seconds(5))
            #expect(doubler.batches.elements == [[1, 2], [1]] && calls[3].value == 2)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aMissingKeyFailsItsOwnCallersAlone(face: Face) async {
        await withVirtualTime { clock in
            let calls = await Doubler(face).ask(face, for: [-1, 1, -1], on: clock)
            await clock.advance(by: .seconds(6))
            #expect(calls.map { ($0.error as? PromiseError.MissingKey)?.key as? Int } == [-1, nil, -1])
            #expect(calls[1].value == 2)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func nilIsAValueAndNoMissingKey(face: Face) async {
        await withVirtualTime { clock in
            let batcher = face.batcher(maxSize: 1, window: .zero) { .value([$0[0]: Int?.none]) }
            let call = await clock.ask(face, batcher, for: 1)
            #expect(call.value == .some(nil))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aKeyThatNobodyWantsIsLeftOutAndAnEmptyBatchNeverGoes(face: Face) async {
        await withVirtualTime { clock in
            let doubler = Doubler(face)
            let lone = await doubler.ask(face, for: [9], on: clock)
            await clock.perform(lone[0].cancel)
            #expect(clock.pendingTimerCount == 0)
            let calls = await doubler.ask(face, for: [1, 2, 2], on: clock)
            await clock.perform { for call in calls[...1] { call.cancel() } }
            await clock.advance(by: .seconds(6))
            #expect(doubler.batches.elements == [[2]] && calls[2].value == 4)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBatchStopsWhenAllItsCallersHaveLeft(face: Face) async {
        await withVirtualTime { clock in
            let doubler = Doubler(face, maxSize: 2)
            let calls = await doubler.ask(face, for: [1, 2], on: clock)
            await clock.perform(calls[0].cancel)
            #expect(doubler.stops.count == 0 && calls[0].endedInCancellation)
            await clock.perform(calls[1].cancel)
            #expect(doubler.stops.count == 1 && calls[1].endedInCancellation)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func anEndlessWindowSetsNoTimerAndSendsOnlyFullBatches(face: Face) async {
        await withVirtualTime { clock in
            let doubler = Doubler(face, maxSize: 2, window: .seconds(Int64.max))
            _ = await doubler.ask(face, for: [1], on: clock)
            #expect(clock.pendingTimerCount == 0)
            _ = await doubler.ask(face, for: [2], on: clock)
            await clock.advance(by: .seconds(1))
            #expect(doubler.batches.elements == [[1, 2]])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func theEndOfAVirtualClockCancelsAnOpenBatch(face: Face) async {
        let doubler = Doubler(face)
        let calls = await withVirtualTime { await doubler.ask(face, for: [1], on: $0) }
        #expect(await calls[0].ended().error?.isCancelled == true && doubler.batches.count == 0)
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBadSizeOrWindowFails(face: Face) async {
        await withVirtualTime { clock in
            for doubler in [Doubler(face, maxSize: 0), Doubler(face, window: .nanoseconds(-1))] {
                let calls = await doubler.ask(face, for: [1], on: clock)
                #expect(calls[0].promiseError == .badInput)
            }
        }
    }

    @available(macOS 15, *)
    @Test func aCallerThatArrivesCancelledAddsNoKey() async {
        await withVirtualTime { clock in
            let doubler = Doubler(.promise, maxSize: 1)
            let call = Call.cancelled { try await doubler.batcher.value(for: 1) }
            await clock.advance(by: .zero)
            #expect(call.endedInCancellation && doubler.batches.count == 0)
        }
    }

    @available(macOS 15, *)
    @Test func anAsyncLoadHasTheTaskLocalsOfItsFirstCaller() async {
        let batcher = PromiseBatcher<Int, String?>(maxSize: 2, window: .seconds(3_600)) { keys in
            Dictionary(uniqueKeysWithValues: keys.map { ($0, Local.plain) })
        }
        let first = Local.$plain.withValue("Ada") { Call(holding: batcher.run(1)) }
        let second = Local.$plain.withValue("Bo") { Call(holding: batcher.run(2)) }
        #expect(await [first.ended().value, second.ended().value] == ["Ada", "Ada"])
    }

    @Test @MainActor func aLoadRunsWhereItWasWrittenOrOnItsDispatcher() async throws {
        let queue = NamedQueue()
        let onActor = PromiseBatcher<Int, Bool>(maxSize: 1, window: .zero) { keys in
            MainActor.preconditionIsolated()
            return Promise.value([keys[0]: queue.isCurrent])
        }
        let onQueue = PromiseBatcher<Int, Bool>(maxSize: 1, window: .zero, on: queue.queue) {
            Promise.value([$0[0]: queue.isCurrent])
        }
        #expect(try await [onActor.value(for: 0), onQueue.value(for: 0)] == [false, true])
    }

    private actor Directory {
        func makeBatcher() -> PromiseBatcher<Int, Int> {
            PromiseBatcher(maxSize: 1, window: .zero) { [weak self] keys in
                self?.preconditionIsolated()
                return Promise.value([keys[0]: keys[0]])
            }
        }
    }

    @Test func aLoadRunsOnItsActorAndDoesNotKeepItAlive() async {
        await #expect(processExitsWith: .success) {
            let used = Directory()
            let value = try await used.makeBatcher().value(for: 1)
            #expect(value == 1)
            var unused: Directory? = Directory()
            let isAlive = { [weak unused] in unused != nil }
            let batcher = await unused?.makeBatcher()
            unused = nil
            withExtendedLifetime((used, batcher)) { #expect(!isAlive()) }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBatcherKeepsNothingOfABatchThatHasEnded(face: Face) async {
        await withVirtualTime { clock in
            let census = Census()
            let batcher = face.batcher(maxSize: 2, window: .seconds(1)) { keys in
                .value(Dictionary(uniqueKeysWithValues: keys.map { ($0, census.token()) }))
            }
            for key in 0..<5 { _ = await clock.ask(face, batcher, for: key) }
            await clock.advance(by: .seconds(1))
            // A task is freed a moment after its last job, on that job's thread.
            while clock.taskCount > 0, !Task.isCancelled { await clock.advance(by: .zero) }
            await census.untilEmpty()
            #expect(census.peak > 0 && census.live == 0 && clock.taskCount == 0)
            withExtendedLifetime(batcher) {}
        }
    }
}
