import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// The three ways in which `forEach` reads.
enum Input: CaseIterable {
    case array, lazy, stream

    /// Calls `forEach` on the numbers below `count`, and tells `didRead` of each that is read, unless they are an array.
    nonisolated(nonsending) func forEach(
        upTo count: Int, concurrently limit: Int, inOrder: Bool = false,
        didRead: @escaping @Sendable (Int) -> Void = { _ in },
        _ body: @Sendable (Int) async throws -> Int, then: nonisolated(nonsending) (Int) async throws -> Void
    ) async throws {
        let readCount = Locked(0)
        @Sendable func next() -> Int? {
            let number = readCount.withLock { count in
                count += 1
                return count - 1
            }
            if number < count { didRead(number) }
            return number < count ? number : nil
        }
        switch self {
        case .array: try await (0..<count).forEach(concurrently: limit, inOrder: inOrder, body, then: then)
        case .lazy: try await AnyIterator(next).forEach(concurrently: limit, inOrder: inOrder, body, then: then)
        case .stream: try await AsyncStream { next() }.forEach(concurrently: limit, inOrder: inOrder, body, then: then)
        }
    }
}

@Suite(.strict, .timeLimit(.minutes(5))) struct ForEachTests {
    @available(macOS 15, *)
    @MainActor @Test(arguments: Input.allCases, [false, true])
    func resultsComeOnTheCallersActorAsTheyEndOrInOrder(input: Input, inOrder: Bool) async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            var seen: [String] = []
            try await input.forEach(upTo: 4, concurrently: 2, inOrder: inOrder) { number in
                try await clock.sleep(for: .seconds([5, 1, 2, 4][number]))
                return number
            } then: {
                MainActor.assertIsolated()
                seen.append("\($0) at \(clock.elapsed.components.seconds)")
            }
            #expect(
                seen
                    == (inOrder ? ["0 at 5", "1 at 5", "2 at 5", "3 at 7"] : ["1 at 1", "2 at 3", "0 at 5", "3 at 7"]))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Input.allCases, [false, true])
    func aSlowResultOrASlowThenStopsTheReadingAtFourTimesTheLimit(input: Input, isThenSlow: Bool) async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let (reads, starts) = (Recorder<Int>(), Recorder<Int>())
            @Sendable func dawdle() async throws {
                try await clock.sleep(for: .seconds(1))
                #expect(starts.count <= 12 && reads.count == (input == .array ? 0 : starts.count))
                #expect(isThenSlow || starts.count == 12)
            }
            var seen: [Int] = []
            try await input.forEach(upTo: 100, concurrently: 3, inOrder: true, didRead: reads.record) {
                starts.record($0)
                if $0 == 0, !isThenSlow { try await dawdle() }
                return $0
            } then: {
                if $0 == 0, isThenSlow { try await dawdle() }
                seen.append($0)
            }
            #expect(seen == Array(0..<100))
        }
    }

    /// A wait that held the clock would do so for longer than the test may take.
    @available(macOS 15, *)
    @MainActor @Test func waitingForInputLetsVirtualTimeMove() async throws {
        try await withVirtualTime(advancing: .automatically, grace: .seconds(3_600)) { clock in
            let (stream, input) = AsyncStream<Int>.makeStream()
            for number in 1...3 { after(.seconds(10 * number)).done { _ = input.yield(number) } }
            after(.seconds(40)).done { input.finish() }
            var times: [Duration] = []
            try await stream.forEach(concurrently: 2) {
                try await clock.sleep(for: .seconds($0))
            } then: {
                times.append(clock.elapsed)
            }
            #expect(times == [.seconds(11), .seconds(22), .seconds(33)])
        }
    }

    @Test func slowInputDelaysNoResult() async throws {
        let (stream, input) = AsyncStream<Int>.makeStream()
        var seen: [Int] = []
        input.yield(0)
        // Each element comes only after the result of the one before.
        try await stream.forEach(concurrently: 4) {
            $0
        } then: {
            seen.append($0)
            if $0 < 50 { input.yield($0 + 1) } else { input.finish() }
        }
        #expect(seen == Array(0...50))
    }

    @available(macOS 15, *)
    @Test(arguments: Input.allCases, [false, true])
    func aFailureKeepsEarlierResultsAndWaitsForTheCancelledRest(input: Input, isThens: Bool) async throws {
        await withVirtualTime(advancing: .automatically) { clock in
            var seen: [Int] = []
            await #expect(throws: TestError(2)) {
                try await input.forEach(upTo: 1_000, concurrently: 4, inOrder: true) { number in
                    if number == 2 { try await clock.sleep(for: .seconds(1)) }
                    if number == 2, !isThens { throw TestError(2) }
                    if number > 2 {
                        try? await clock.sleep(for: .seconds(100))
                        await after(seconds: 3).async()
                    }
                    return number
                } then: {
                    if $0 == 2 { throw TestError(2) }
                    seen.append($0)
                }
            }
            #expect(seen == [0, 1] && clock.elapsed == .seconds(4))
        }
    }

    @Test func aFailureOfTheInputCancelsTheWorkAndOneOfTheWorkTheInput() async {
        for failsInput in [true, false] {
            let (stream, input) = AsyncThrowingStream<Int, any Error>.makeStream()
            input.yield(0)
            await #expect(throws: TestError()) {
                try await stream.forEach(concurrently: 2) { _ in
                    guard failsInput else { throw TestError() }
                    input.finish(throwing: TestError())
                    try await Promise<Void>.never.async()
                }
            }
        }
    }

    @available(macOS 15, *)
    @Test func aCancelledCallThrowsAndHandsOnNothingThatWasCutShort() async {
        await withVirtualTime { clock in
            let (stream, input) = AsyncStream<Int>.makeStream()
            let seen = Recorder<Int>()
            for number in 0..<2 { input.yield(number) }
            let call = Call {
                try await stream.forEach(concurrently: 2) { number in
                    try? await clock.sleep(for: .seconds(number * 100))
                    return number
                } then: {
                    seen.record($0)
                }
            }
            await clock.advance(by: .seconds(1))
            call.cancel()
            #expect(await call.ended().endedInCancellation && seen.elements == [0])
        }
    }

    @Test(arguments: Input.allCases, [1, 3, Int.max])
    func onRealThreadsEachResultComesOnceWithinTheLimit(input: Input, limit: Int) async throws {
        for inOrder in [false, true] {
            let running = Census()
            var seen: [Int] = []
            try await input.forEach(upTo: 2_000, concurrently: limit, inOrder: inOrder) { number in
                let token = running.token()
                if number % 3 == 0 { await Task.yield() }
                return withExtendedLifetime(token) { number }
            } then: {
                if $0 % 7 == 0 { await Task.yield() }
                seen.append($0)
            }
            #expect((inOrder ? seen : seen.sorted()) == Array(0..<2_000) && running.peak <= limit)
        }
    }

    @Test(arguments: Input.allCases) func noInputIsFineAndNoLimitIsBadInput(input: Input) async throws {
        try await input.forEach(upTo: 0, concurrently: 1) {
            $0
        } then: { _ in
            Issue.record()
        }
        await #expect(throws: PromiseError.badInput) {
            try await input.forEach(upTo: 1, concurrently: 0) {
                $0
            } then: { _ in
            }
        }
    }
}
