import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// A form holds the clock in whatever task it is called, and only the waits of its own tasks let go of that hold.
@Suite(.strict, .timeLimit(.minutes(5))) struct OwnTaskTests {
    @MainActor final class SearchModel {
        private let searches = LatestFlight(debounce: .milliseconds(300))
        private(set) var results: [String] = []
        private(set) var isLoading = false

        func search(for text: String) async {
            let found = try? await searches.perform {
                isLoading = true
                defer { isLoading = false }
                return try await withTimeout(.seconds(5)) { try await Promise.value([text]).delay(.seconds(1)).async() }
            }
            results = found ?? results
        }
    }

    @available(macOS 15, *)
    @MainActor @Test func aModelThatPlainTasksCallIsRightAtEveryMoment() async {
        for _ in 0..<100 {
            await withVirtualTime { clock in
                let model = SearchModel()
                for text in ["a", "ab", "abc"] {
                    Task { await model.search(for: text) }
                    await clock.advance(by: .milliseconds(100))
                }
                #expect(!model.isLoading)
                await clock.advance(by: .milliseconds(200))
                #expect(model.isLoading && model.results.isEmpty)
                await clock.advance(by: .seconds(1))
                #expect(!model.isLoading && model.results == ["abc"])
            }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aWaitInATaskThatAClosureHasStartedLetsNoTimerOvertakeIt(hasExecutor: Bool)
        async throws
    {
        try await withVirtualTime(advancing: .automatically) { clock in
            let (side, waits) = (Work<Void>(), Recorder<Void>())
            let value = try await withTimeout(.seconds(1)) {
                Task(executorPreference: hasExecutor ? conf.taskExecutor : nil) {
                    waits.record(())
                    try await side.promise.async()
                }
                await waits.elements(awaiting: 1)
                // Real work, during which an idle clock would have fired its timer many times over.
                for _ in 0..<300 { await Task { @MainActor in }.value }
                return 1
            }
            side.resolver.fulfill_()
            #expect(value == 1 && clock.elapsed == .zero)
        }
    }

    @available(macOS 15, *)
    @Test func aWaitInAChildTaskLetsTheClockMoveWhereverTheFormIsCalled() async throws {
        // With a grace this long, a hold that was kept would outlast the test.
        try await withVirtualTime(advancing: .automatically, grace: .seconds(3_600)) { clock in
            try await Task {
                try await withRetry(attempts: 1) {
                    async let first: Void = clock.sleep(for: .seconds(1))
                    // Real work, during which the first child could have gone to sleep and been woken.
                    #expect((0..<300_000).map { String($0) }.count == 300_000)
                    async let second: Void = withTimeout(.seconds(9)) { try await clock.sleep(for: .seconds(2)) }
                    _ = try await (first, second)
                }
            }.value
            #expect(clock.elapsed == .seconds(2))
        }
    }
}
