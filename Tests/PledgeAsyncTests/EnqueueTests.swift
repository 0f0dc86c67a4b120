import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct EnqueueTests {
    @TaskLocal static var name = ""

    @Test func theJobsOfAKeyRunInTheOrderOfTheCalls() async throws {
        let (queue, log) = (PromiseQueue(limits: [.concurrently(1).perKey]), Recorder<Int>())
        for number in 0..<600 {
            queue.enqueue(key: number % 3) {
                await Task.yield()
                log.record(number)
            }
        }
        await queue.idle().async()
        for key in 0..<3 { #expect(log.elements.filter { $0 % 3 == key } == Array(stride(from: key, to: 600, by: 3))) }
    }

    @MainActor @Test func aClosureRunsOnItsActorInOrderWithItsCallersTaskLocals() async throws {
        final class Draft { var names: [String] = [] }
        let (queue, draft) = (PromiseQueue(concurrently: 4), Draft())
        let names = (0..<200).map(String.init)
        for name in names {
            _ = Self.$name.withValue(name) {
                queue.enqueue {
                    MainActor.assertIsolated()
                    draft.names.append(Self.name)
                }
            }
        }
        await queue.idle().async()
        #expect(draft.names == names)
    }

    @available(macOS 15, *)
    @Test func aCancelledJobIsSkippedOrKeepsItsPlaceUntilItHasStopped() async {
        await withVirtualTime { clock in
            let (queue, log) = (PromiseQueue(concurrently: 1), Recorder<Int>())
            let jobs = (0..<3).map { number in
                queue.enqueue {
                    log.record(number)
                    // The job waits for what it has cancelled, too.
                    let slow = Promise<Void>.never.ensureThen(on: nil) { after(seconds: 5) }
                    _ = try await slow.timeout(.seconds(1)).async()
                }
            }
            await clock.advance(by: .zero)
            for job in jobs.prefix(2).reversed() { job.cancel() }
            await clock.advance(by: .seconds(4))
            #expect(log.elements == [0])
            await clock.advance(by: .seconds(1))
            #expect(log.elements == [0, 2] && jobs.map(\.isCancelled) == [true, true, false])
            jobs[2].cancel()
        }
    }

    @available(macOS 15, *)
    @Test func aJobInheritsNoDeadlineAndNoPriorityInLine() async throws {
        try await withVirtualTime(advancing: .automatically) { clock in
            let (queue, log) = (PromiseQueue(concurrently: 1), Recorder<String>())
            queue.pause()
            queue.enqueue { log.record("first") }
            try await SingleFlight<Int, Void>().value(for: 0, priority: .high) {
                _ = queue.enqueue { log.record("second") }
            }
            let retried = try await withTimeout(.seconds(5)) {
                let job = queue.enqueue {
                    try await withRetry(attempts: 2, backoff: .constant(.seconds(60))) {
                        log.record("attempt")
                        if log.count < 4 { throw TestError() }
                    }
                }
                queue.resume()
                try await clock.sleep(for: .seconds(1))
                return job
            }
            try await retried.async()
            #expect(log.elements == ["first", "second", "attempt", "attempt"])
        }
    }

    @Test func aRefusedJobIsFreedUnrun() async {
        let (queue, census) = (PromiseQueue(concurrently: 1, maxWaiting: 0), Census())
        queue.pause()
        let error = queue.enqueue { [token = census.token()] in _ = token }.error
        #expect(error is PromiseQueue.FullError)
        await census.untilEmpty()
    }
}
