import Foundation
import PledgeAdapters
import TestSupport
import Testing

/// Traces of chains of any size are short, and take a 512 KiB stack.
@Suite(.strict, .heavy, .timeLimit(.minutes(5))) struct TraceBoundsTests {
    private static let length = DepthTests.length

    /// The traces of what `build` makes of a pending promise, before and after that is rejected.
    private func traces(
        of build: @escaping @Sendable (Promise<Int>) -> Promise<Int>
    ) async throws -> (pending: PromiseTrace, rejected: PromiseTrace) {
        try await onSmallStack {
            let work = Work<Int>()
            let end = build(work.promise)
            let pending = end.trace
            work.resolver.reject(TestError())
            _ = end.error
            return (pending, end.trace)
        }
    }

    @Test func anyNumberOfLinksAreOneChain() async throws {
        let (pending, rejected) = try await traces { root in
            (0..<Self.length).reduce(root) { promise, _ in promise.map(on: nil) { $0 } }
        }
        #expect(pending.kinds == ["chain", "resolver"] && rejected.kinds == ["resolver"])
    }

    @Test func aWideJoinShowsOneInput() async throws {
        let count = Self.length / 10
        let (pending, rejected) = try await traces { root in
            when(fulfilled: [.value(0)] + (1..<count).map { _ in root }).firstValue
        }
        #expect(pending.kinds == ["chain", "when", "resolver"] && rejected.kinds == ["resolver", "chain"])
        #expect(pending.description.contains("input 2 of \(count) "))
    }

    @Test func aLongTraceKeepsItsEndsAndSaysThatItLeftOutTheRest() async throws {
        let count = Self.length / 50
        let (pending, rejected) = try await traces { root in
            (1...count).reduce(root) { promise, number in race([promise]).named("\(number)") }
        }
        #expect(pending.names.first == "\(count)" && pending.names.last == "1" && pending.kinds.last == "resolver")
        #expect(rejected.kinds.first == "resolver" && rejected.names.first == "1" && rejected.names.last == "\(count)")
        for trace in [pending, rejected] {
            #expect(trace.frames.count <= 25 && trace.kinds.count { $0 == "omission" } == 1)
            #expect(trace.description.contains("\n  (more, left out)\n"))
        }
    }

    #if os(Linux)
        // Not under a sanitizer, whose allocator holds on to what is freed.
        @Test(.enabled(if: length >= 1_000_000)) func pollsAndRetriesStayFlatWithAndWithoutTheWatch() async {
            await #expect(processExitsWith: .success) {
                Reports.watch()
                for patience in [DispatchTimeInterval.never, .seconds(3_600)] {
                    conf.reportStalls(after: patience)
                    for loop in Loop.allCases where loop != .notInTailPosition {
                        let (bytesPerRound, trace) = try loop.run()
                        #expect(bytesPerRound < 32 && (1...25).contains(trace.frames.count), "\(loop)")
                    }
                }
                // This shows that growth can be seen. It comes last, as the others would reuse what it frees.
                #expect(try Loop.notInTailPosition.run().bytesPerRound > 100)
            }
        }
    #endif
}

#if os(Linux)
    private func peakBytes() throws -> Int {
        let lines = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).split(separator: "\n")
        return try #require(lines.first { $0.hasPrefix("VmHWM") }.flatMap { Int($0.filter(\.isNumber)) }) * 1_024
    }

    /// Something that goes round on a dispatcher, and fails in the end.
    private enum Loop: CaseIterable {
        case poll, namedPoll, pollOfTwoFunctions, retry, retryOfSharedWork, notInTailPosition

        private static let rounds = 10_000

        /// How much the peak of memory grows for each round, and the error's trace.
        func run() throws -> (bytesPerRound: Int, trace: PromiseTrace) {
            let queue = ManualDispatcher()
            let end = start(on: queue)
            for _ in 0..<100 { queue.runNext() }
            // The first reading pages in the code that reads.
            let before = try max(peakBytes(), peakBytes())
            queue.runAll()
            let growth = try peakBytes() - before
            #expect(end.testError != nil)
            return (growth / Self.rounds, end.trace)
        }

        private func start(on queue: ManualDispatcher) -> Promise<Int> {
            switch self {
            case .retry:
                return Pledge.retry(attempts: Self.rounds, backoff: .atOnce, on: queue) { Promise<Int>.failure() }
            case .retryOfSharedWork:
                let shared = Promise<Int>.failure()
                return Pledge.retry(attempts: Self.rounds, backoff: .atOnce, on: queue) {
                    firstly { shared }.named("attempt")
                }
            default:
                return poll(Self.rounds, on: queue)
            }
        }

        private func poll(_ left: Int, on queue: ManualDispatcher) -> Promise<Int> {
            let next: Promise<Int> = Promise().then(on: queue) { left == 0 ? .failure() : poll(left - 1, on: queue) }
            return switch self {
            case .namedPoll: next.named("round \(left)")
            case .pollOfTwoFunctions: firstly { next }
            case .notInTailPosition: next.map(on: nil) { $0 }
            default: next
            }
        }
    }
#endif
