import Dispatch
import PledgeAdapters
import TestSupport
import Testing

/// What it costs to keep an actor's handlers and async bodies in order, and what that order means to other blocks.
@Suite(.strict, .timeLimit(.minutes(5))) struct LaneTests {
    @available(macOS 15, *)
    private actor Worker {
        let executor = QueueExecutor()
        private var order: [Int] = []

        nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

        func alternate(pairs: Int) async -> [Int] {
            let (shared, resolve) = Guarantee<Void>.pending()
            let steps = (0..<pairs).flatMap { pair in
                [shared.asyncMap { self.order.append(2 * pair) }, shared.map { self.order.append(2 * pair + 1) }]
            }
            resolve(())
            await when(guarantees: steps).async()
            return order
        }
    }

    @available(macOS 15, *)
    @Test func handlersAmongAsyncBodiesTakeAFewJobsEach() async {
        let worker = Worker()
        #expect(await worker.alternate(pairs: 500) == Array(0..<1_000))
        #expect(worker.executor.jobCount < 5_000)
    }

    /// In a process of its own, since a block may pass a handler that waits for another test's async body.
    @Test func aBlockNeverPassesItsThreadsHandlerOnTheMainQueue() async {
        await #expect(processExitsWith: .success) {
            let threads = (0..<4).map { _ in DispatchQueue.global().async(.promise) { LaneTests.countPasses() } }
            for thread in threads { #expect(await thread.async() == 0) }
        }
    }

    private static func countPasses() -> Int {
        let counts = Locked((handlers: 0, passes: 0))
        for index in 0..<20_000 {
            Guarantee().done(on: .main) { counts.withLock { $0.handlers += 1 } }
            DispatchQueue.main.async { counts.withLock { if $0.handlers <= index { $0.passes += 1 } } }
        }
        return DispatchQueue.main.sync { counts.withLock { $0.passes } }
    }
}
