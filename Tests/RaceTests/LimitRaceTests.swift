import PledgeAsync
import TestSupport
import Testing

extension Races {
    struct LimitRaceTests {
        @Test func aJobThatIsCancelledAsItsBreakerOpensEndsOnceAndLeavesTheQueueIdle() async throws {
            try await contest { stage in
                let queue = PromiseQueue(limits: [.concurrently(1).perKey, .breaker(failures: 1, for: .never).perKey])
                let (work, endings) = (Work<Token>(), Watched<[Ending]>([]))
                let first = queue.run(key: 0, on: nil) { work.promise }
                let task = stage.task(into: endings) {
                    do { return try await queue.perform(key: 0) { stage.token(1) } } catch is PromiseQueue.OpenError {
                        throw stage.token(2)
                    }
                }
                return Round({ work.resolver.reject(stage.token(0)) }, { task.cancel() }) {
                    try require(first.ending, isAmong: .error(0))
                    try require(endings.only(), isAmong: .error(2), .cancelled)
                    try queue.idle().asPromise().wait(timeout: .seconds(60))
                }
            }
        }

        @Test func aFlushThatRacesALaterRunEndsAfterASaveAndTheLatestIsNeverLost() async throws {
            try await contest { stage in
                let flight = LatestFlight(debounce: .seconds(3_600), finishesWork: true)
                let (saved, savedAtFlush) = (Watched<[Int]>([]), Watched<[[Int]]>([]))
                flight.enqueue { [token = stage.token(1)] in saved.append(token.number) }
                return Round(
                    { flight.flush().pipe { _ in savedAtFlush.append(saved.value) } },
                    { flight.enqueue { [token = stage.token(2)] in saved.append(token.number) } }
                ) {
                    try require(savedAtFlush.only(), isAmong: [1], [2], [1, 2])
                    try flight.flush().wait(timeout: .seconds(60))
                    try require(saved.value, isAmong: [2], [1, 2])
                }
            }
        }

        @Test func aStreamThatEndsAsItsForEachIsCancelledGivesAllOrThrows() async throws {
            try await contest { stage in
                let (stream, input) = AsyncStream<Token>.makeStream()
                let endings = Watched<[Ending]>([])
                let task = stage.task(into: endings) {
                    var count = 0
                    try await stream.forEach(concurrently: 2, inOrder: true) {
                        $0
                    } then: { _ in
                        count += 1
                    }
                    return stage.token(count)
                }
                let feed: @Sendable () -> Void = {
                    for _ in 0..<10 { input.yield(stage.token()) }
                    input.finish()
                }
                return Round(feed, { task.cancel() }) { try require(endings.only(), isAmong: .value(10), .cancelled) }
            }
        }
    }
}
