import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct MapTests {
    @available(macOS 15, *)
    @Test func resultsKeepTheirOrderAndAnElementIsReadOnlyWhenItHasAPlace() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let reads = Recorder<Double>()
            var source = [5, 1, 2, 4, 1].makeIterator()
            let elements = AnyIterator {
                let element = source.next()
                if element != nil { reads.record(conf.now) }
                return element
            }
            let results = try await elements.map(concurrently: 2) { seconds in
                try await rest(seconds)
                return seconds
            }
            #expect(results == [5, 1, 2, 4, 1] && reads.elements == [0, 0, 1, 3, 5] && clock.elapsed == .seconds(7))
        }
    }

    @available(macOS 15, *)
    @Test func theFirstErrorStartsNoMoreCancelsTheRestAndWaitsForThem() async {
        await withVirtualTime(advancing: .automatically) { clock in
            let starts = Recorder<Int>()
            await #expect(throws: TestError(1)) {
                try await (0..<100).map(concurrently: 3) { number in
                    starts.record(number)
                    try? await rest(number == 1 ? 1 : 60)
                    if Task.isCancelled { await linger(2) }
                    throw TestError(number)
                }
            }
            #expect(starts.elements.sorted() == [0, 1, 2] && clock.elapsed == .seconds(3))
        }
    }

    @available(macOS 15, *)
    @Test func aCancelledCallerStartsNoMoreThoughItsBodiesIgnoreThat() async {
        await withVirtualTime { clock in
            let starts = Recorder<Int>()
            let call = Call {
                try await (0..<100).map(concurrently: 2) { number in
                    starts.record(number)
                    await linger(1)
                }
            }
            await clock.advance(by: .zero)
            call.cancel()
            await clock.advance(by: .seconds(1))
            #expect(call.endedInCancellation && starts.count == 2)
        }
    }

    @available(macOS 15, *)
    @Test func aCallerThatArrivesCancelledReadsNoElement() async {
        let reads = Recorder<Void>()
        let call = await Call.cancelled {
            try await (0..<3).lazy.map { _ in reads.record(()) }.map(concurrently: 2) { $0 }
        }.ended()
        #expect(call.endedInCancellation && reads.count == 0)
    }

    /// The clock's executor is serial, so the failure comes before any other closure could begin.
    @available(macOS 15, *)
    @Test(arguments: [false, true]) func noClosureBeginsAfterOneHasThrown(isLazy: Bool) async {
        await withVirtualTime(advancing: .automatically) { _ in
            let starts = Recorder<Int>()
            @Sendable func fail(_ number: Int) throws {
                starts.record(number)
                throw TestError(number)
            }
            await #expect(throws: TestError(0)) {
                try await isLazy
                    ? (0..<99).lazy.map { $0 }.map(concurrently: 16, fail) : (0..<Int.max).map(concurrently: 16, fail)
            }
            #expect(starts.elements == [0])
        }
    }

    @available(macOS 15, *)
    @Test func aWorkerWhoseClosureNeverSuspendsLetsOtherTasksRun() async {
        await withVirtualTime(advancing: .automatically) { _ in
            let others = Recorder<Void>()
            // On the clock's serial executor, only a yield lets the other task run.
            await #expect(throws: TestError()) {
                try await (0..<Int.max).map(concurrently: 1) { number in
                    if number == 0 { Task(executorPreference: conf.taskExecutor) { others.record(()) } }
                    if others.count > 0 || number > 5_000_000 { throw TestError(others.count > 0 ? 0 : 1) }
                }
            }
        }
    }

    @Test(arguments: [1, 7, Int.max]) func anyLimitAndAnyLengthGiveWhatMapGives(limit: Int) async throws {
        for count in [0, 1, 7, 500] {
            let results = try await (0..<count).map(concurrently: limit) { $0 % 2 == 0 ? $0 : nil }
            #expect(results == (0..<count).map { $0 % 2 == 0 ? $0 : nil })
        }
    }

    @Test(arguments: [0, -1, Int.min]) func aLimitBelowOneThrows(limit: Int) async {
        await #expect(throws: PromiseError.badInput) { try await [1].map(concurrently: limit) { $0 } }
    }
}
