import PledgeAsync
import TestSupport
import Testing

extension Races {
    /// The count of a job must not touch zero while a cancellation is on its way from one promise to the next.
    struct JobRaceTests {
        /// What gives the job its result while the other thread is at work.
        enum Rival: CaseIterable { case aSecondHandler, aCancellation }

        @Test(arguments: Rival.allCases) func aResourceOutlastsTheLoserOfARace(rival: Rival) async throws {
            try await contest { stage in
                let winner = Work<Token>()
                let (slow, events) = (Watched<[Resolver<Token>]>([]), Watched<[String]>([]))
                let (gate, racing) = (Work<Void>(), Watched<[Promise<Token>]>([]))
                let result = withResource(on: nil, acquire: { Promise() }, release: { .value(events.append("close")) })
                {
                    let loser = Promise<Token> { seal in
                        seal.onCancelRequest {}
                        slow.append(seal)
                    }
                    racing.append(
                        race([winner.promise, (0..<20).reduce(loser) { work, _ in work.branch() }], losers: .cancel))
                    return gate.promise.then(on: nil) { racing.value[0] }
                }
                result.catch(on: nil) { _ in }
                if rival == .aCancellation { gate.resolver.fulfill_() }
                let other: @Sendable () -> Void = {
                    rival == .aCancellation ? result.cancel() : gate.resolver.fulfill_()
                }
                return Round({ winner.resolver.fulfill(stage.token()) }, other) {
                    events.append("stop")
                    slow.update { $0.removeLast() }.fulfill(stage.token())
                    racing.update { $0 = [] }
                    try require(events.value, isAmong: ["stop", "close"])
                }
            }
        }

        @Test func aJobEndsOnceWhenTheWorkInTwoJobsInsideItStopsAtOnce() async throws {
            try await contest { _ in
                let (outer, inner) = (PromiseQueue(concurrently: 1), PromiseQueue(concurrently: 2))
                let slow = Watched<[Resolver<Void>]>([])
                @Sendable func leaveWork() -> Promise<Void> {
                    inner.run(on: nil) {
                        Promise<Void> { seal in
                            seal.onCancelRequest {}
                            slow.append(seal)
                        }.cancel()
                        return Promise()
                    }
                }
                outer.run(on: nil) { when(fulfilled: leaveWork(), leaveWork()) }.cauterize()
                let (resolvers, wasHeld) = (slow.value, outer.runningCount == 1)
                return Round(resolvers[0].fulfill_, resolvers[1].fulfill_) {
                    try require([outer.runningCount, inner.runningCount], isAmong: [0, 0])
                    try require(wasHeld, "the outer job did not wait")
                }
            }
        }
    }
}
