import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// How loads and batches wait in line, and what is said of a bad argument.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct SharedPolicyTests {
    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aLoadWaitsAtItsMostUrgentCallersPriorityInEveryAttempt(face: Face) async {
        await withVirtualTime { clock in
            let (cache, queue, starts) = (PromiseCache<Int, Int>(), PromiseQueue(concurrently: 1), Recorder<Int>())
            @Sendable func fetch(_ id: Int) -> Promise<Int> {
                starts.record(id)
                return after(.seconds(1)).asPromise().map {
                    if starts.elements == [0, 19] { throw TestError() } else { id }
                }
            }
            func ask(for id: Int, priority: TaskPriority) async -> Call<Int> {
                await clock.start(face) {
                    cache.run(id, priority: priority) { retry(attempts: 2) { queue.run { fetch(id) } } }
                } or: {
                    try await cache.value(for: id, priority: priority) {
                        try await withRetry(attempts: 2) { try await queue.perform { try await fetch(id).async() } }
                    }
                }
            }
            for id in 0..<20 { _ = await ask(for: id, priority: .low) }
            let visible = await ask(for: 19, priority: .high)
            await clock.advance(by: .seconds(60))
            // One prefetch starts during the backoff.
            #expect(starts.elements == [0, 19, 1, 19] + Array(2..<19) && visible.value == 19)
        }
    }

    @Test(arguments: [false, true], [false, true]) func aPriorityPassesThroughAFlightOrABatch(
        isBatch: Bool, risesLater: Bool
    ) {
        let (cache, flight, queue) = (PromiseCache<Int, Int>(), SingleFlight<Int, Int>(), PromiseQueue(concurrently: 1))
        let starts = Recorder<String>()
        @Sendable func job(_ name: String) -> Promise<Int> {
            queue.run { Promise.value(starts.record(name)).map { 0 } }
        }
        let batcher = PromiseBatcher<Int, Int>(maxSize: 1, window: .zero) { _ in job("load").map { [0: $0] } }
        queue.pause()
        job("medium").cauterize()
        for priority in risesLater ? [TaskPriority.low, .high] : [.high] {
            cache.run(0, priority: priority) { isBatch ? batcher.run(0) : flight.run(0) { job("load") } }.cauterize()
        }
        queue.resume()
        #expect(starts.elements == ["load", "medium"])
    }

    @Test func aJobThatNamesAPriorityKeepsItInsideALoad() {
        let (flight, queue, starts) = (SingleFlight<Int, Void>(), PromiseQueue(concurrently: 1), Recorder<String>())
        queue.pause()
        queue.run { Promise.value(starts.record("medium")) }.cauterize()
        flight.run(0, priority: .high) { queue.run(priority: .low) { Promise.value(starts.record("low")) } }.cauterize()
        flight.run(1, priority: .high) { queue.run { Promise.value(starts.record("high")) } }.cauterize()
        queue.resume()
        #expect(starts.elements == ["high", "medium", "low"])
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func aBatchFillsWhileAsManyAsMayBeAreOut(face: Face) async {
        await withVirtualTime { clock in
            let (queue, sizes) = (PromiseQueue(concurrently: .max, starts: 1, per: .milliseconds(250)), Recorder<Int>())
            let batcher = PromiseBatcher<Int, Int>(maxSize: 50, window: .milliseconds(10), concurrently: 1) { keys in
                queue.run {
                    sizes.record(keys.count)
                    return Promise.value(Dictionary(uniqueKeysWithValues: zip(keys, keys))).delay(.milliseconds(50))
                }
            }
            var calls: [Call<Int>] = []
            for key in 0..<40 {
                calls.append(await clock.ask(face, batcher, for: key))
                await clock.advance(by: .milliseconds(20))
            }
            await clock.advance(by: .seconds(1))
            #expect(
                calls.map(\.value) == Array(0..<40) && sizes.count <= 5 && sizes.elements.reduce(0, +) == 40,
                "\(sizes.elements)")
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Face.allCases) func flushEndsTheWindowNow(face: Face) async {
        await withVirtualTime { clock in
            let batcher = face.batcher(maxSize: 9, window: .seconds(60)) { Promise.value([$0[0]: $0.count]) }
            batcher.flush()
            let call = await clock.ask(face, batcher, for: 1)
            #expect(call.isPending)
            await clock.perform(batcher.flush)
            #expect(call.value == 1 && clock.pendingTimerCount == 0)
        }
    }

    @Test func aBadArgumentIsNamedInAReport() async {
        let load: @Sendable ([Int]) -> Promise<[Int: Int]> = { _ in .never }
        let calls: [(String, @Sendable () async throws -> Void)] = [
            (".concurrently(0)", { try await PromiseQueue(concurrently: 0).perform {} }),
            ("maxWaiting is -1", { try await PromiseQueue(concurrently: 1, maxWaiting: -1).run { Promise() }.async() }),
            (
                ".starts(0, per: 1 s)",
                { try await PromiseQueue(concurrently: 1, starts: 0, per: .seconds(1)).perform {} }
            ),
            (".starts(1, per: 0 s)", { try await PromiseQueue(concurrently: 1, starts: 1, per: .zero).perform {} }),
            ("capacity is 0", { try await PromiseCache<Int, Void>(capacity: 0).value(for: 0) {} }),
            (
                "staleIfError",
                { try await PromiseCache<Int, Void>(staleIfError: .seconds(-1)).run(0) { Promise() }.async() }
            ),
            ("maxSize is 0", { _ = try await PromiseBatcher(maxSize: 0, window: .zero) { load($0) }.value(for: 0) }),
            ("window", { _ = try await PromiseBatcher(maxSize: 1, window: .seconds(-1)) { load($0) }.run(0).async() }),
            (
                "concurrently is -2",
                { _ = try await PromiseBatcher(maxSize: 1, window: .zero, concurrently: -2) { load($0) }.value(for: 0) }
            ),
            ("attempts is 0", { try await withRetry(attempts: 0) {} }),
            ("jitter", { try await retry(attempts: 1, backoff: .exponential(.zero, jitter: 2)) { Promise() }.async() }),
            ("concurrently is -1", { _ = try await [1].map(concurrently: -1) { $0 } }),
            (
                "concurrently is 0",
                { _ = try await when(fulfilled: [1], concurrently: 0) { Promise.value($0) }.async() }
            ),
            ("no inputs", { try await race([Promise<Void>]()).async() }),
        ]
        for (words, call) in calls {
            let reports = await Reports.during { await #expect(throws: PromiseError.badInput) { try await call() } }
            #expect(reports.map(\.kind) == [.badArgument], "\(words)")
            #expect(
                reports.allSatisfy { $0.description.contains(words) && $0.description.contains(#fileID) }, "\(reports)")
        }
    }
}
