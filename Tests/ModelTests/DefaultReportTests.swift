import PledgeAsync
import TestSupport
import Testing

/// The reports that come after ten seconds of real time, which is why they are among the long tests.
@Suite(.strict) struct DefaultReportTests {
    @Test func aHeldJobAndAStandingQueueAreReportedWithNoOptionSet() async {
        await #expect(processExitsWith: .success) { await DefaultReportTests.holdAndStand() }
    }

    /// Not inside the macro, where `#line` is the same on every line.
    private static func holdAndStand() async {
        let (reports, kept) = (Recorder<String>(), Recorder<Resolver<Void>>())
        conf.Q = (nil, nil)
        conf.logHandler = { event in
            switch event {
            case .jobHeld(_, let line, _, let holder): reports.record("job \(line) held by \(holder)")
            case .queueStalled(_, let line): reports.record("queue at \(line)")
            default: reports.record(event.description)
            }
        }
        @Sendable func slowWork(line: UInt = #line) -> Promise<Void> {
            Promise(line: line) { seal in
                seal.onCancelRequest {}
                kept.record(seal)
            }
        }
        let queues = [1, 2, 1, 1, 2, 2].map { PromiseQueue(concurrently: $0) }

        // Reports come in order, so any for these would come first: a job that is held for a moment, a queue with a job
        // that can move, one whose job has left the line, and one that waits for its rate.
        queues[0].run { Promise.value(slowWork().cancel()) }.cauterize()
        kept.elements[0].fulfill_()
        queues[1].run { slowWork() }.cauterize()
        queues[1].run { queues[1].run { Promise() } }.cauterize()
        queues[2].run {
            queues[2].run { Promise() }.cancel()
            return slowWork()
        }.cauterize()

        let rated = PromiseQueue(limits: [.starts(1, per: .seconds(3_600)).perKey])
        rated.run(key: 0) { rated.run(key: 0) { Promise() } }.cauterize()

        let keyed = PromiseQueue(limits: [.concurrently(1).perKey])
        let tried = PromiseQueue(limits: [.breaker(failures: 1, for: .milliseconds(1))])
        _ = try? await tried.perform { throw TestError() }
        // A trial that is cancelled leaves the next job to be one.
        while tried.run({ Promise<Void>(error: PromiseError.cancelled) }).error is PromiseQueue.OpenError {
            await Task.yield()
        }
        let busy = PromiseQueue(limits: [.concurrently(1).perKey])
        let other = busy.run(key: 1) { Promise<Void>.never }
        let late: UInt = #line + 1
        busy.run(key: 0) { busy.run(key: 0) { Promise() } }.cauterize()

        let start: UInt = #line
        queues[3].run {
            let work = slowWork()
            work.map {}.ensure {}.cancel()
            return Promise()
        }.cauterize()
        let gate = Guarantee<Void>.pending()
        for _ in 0..<2 {
            queues[4].run { gate.guarantee.asyncMap { try await queues[4].perform {} } }.cauterize()
        }
        gate.resolve(())
        queues[5].run { queues[5].run { queues[5].run { Promise() } } }.cauterize()
        keyed.run(key: 0) { keyed.run(key: 0) { Promise() } }.cauterize()
        tried.run { tried.run { Promise() } }.cauterize()

        let expected =
            ["job \(start + 1) held by \(start + 2)"] + [UInt(8), 11, 12, 13].map { "queue at \(start + $0)" }
        #expect(await Set(reports.elements(awaiting: 5)) == Set(expected))

        // Another key's job hid this one at the first look.
        other.cancel()
        #expect(await reports.elements(awaiting: 6).last == "queue at \(late)")
    }
}
