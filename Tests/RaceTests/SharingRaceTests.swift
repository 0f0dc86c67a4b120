import Pledge
import TestSupport
import Testing

/// A `SingleFlight` with one key, which notes the work that it starts.
private struct Flights {
    let started = Watched<[Work<Token>]>([])
    private let flight = SingleFlight<Int, Token>()

    func run() -> Promise<Token> {
        flight.run(0) {
            let work = Work<Token>()
            started.append(work)
            return work.promise
        }
    }

    /// Fulfils each piece of work with its place in the order of starting.
    func finish(on stage: Stage) throws {
        for (index, work) in started.value.enumerated() {
            work.resolver.fulfill(stage.token(index))
            try work.requireEnded()
        }
    }
}

extension Races {
    struct SharingRaceTests {
        @Test(arguments: [false, true])
        func callersThatArriveTogetherShareOneFlight(oneLeaves: Bool) async throws {
            try await contest { stage in
                let flights = Flights()
                let (first, second) = (Watched<[Ending]>([]), Watched<[Ending]>([]))
                return Round(
                    { stage.observe(flights.run(), into: first) },
                    {
                        let caller = stage.observe(flights.run(), into: second)
                        if oneLeaves { caller.cancel() }
                    }
                ) {
                    try flights.finish(on: stage)
                    let live = flights.started.value.indices.filter { flights.started.value[$0].stopCount == 0 }
                    try require(live.count, isAmong: 1)
                    try require(flights.started.value.count, isAmong: 1, oneLeaves ? 2 : 1)
                    try require(first.only(), isAmong: .value(live[0]))
                    try require(second.only(), isAmong: oneLeaves ? .cancelled : .value(0))
                }
            }
        }

        @Test(arguments: [false, true])
        func aCallerThatArrivesAsAFlightEndsJoinsItOrStartsAfresh(endsByLeaving: Bool) async throws {
            try await contest { stage in
                let flights = Flights()
                let (first, second) = (Watched<[Ending]>([]), Watched<[Ending]>([]))
                let caller = stage.observe(flights.run(), into: first)
                let work = flights.started.value[0]
                return Round(
                    { endsByLeaving ? caller.cancel() : work.resolver.fulfill(stage.token(0)) },
                    { stage.observe(flights.run(), into: second) }
                ) {
                    try flights.finish(on: stage)
                    let count = flights.started.value.count
                    try require(first.only(), isAmong: endsByLeaving ? .cancelled : .value(0))
                    try require(second.only(), isAmong: .value(count - 1))
                    try require(work.stopCount, isAmong: endsByLeaving ? count - 1 : 0)
                }
            }
        }

        @Test func aFlightIsCancelledOnceWhenItsCallersLeaveTogether() async throws {
            try await contest { stage in
                let flights = Flights()
                return Round(flights.run().cancel, flights.run().cancel) {
                    try require(flights.started.only().stopCount, isAmong: 1)
                }
            }
        }

        @Test(arguments: [false, true])
        func aChainAddedAsItsScopeEndsIsCancelled(endsByRelease: Bool) async throws {
            try await contest { stage in
                let (scope, work, seen) = (CancellationScope(), Work<Token>(), Watched<[Ending]>([]))
                let chain = stage.observe(work.promise, into: seen)
                // A scope that is cancelled outlives the check, so that its `deinit` cannot hide a miss.
                let kept = endsByRelease ? nil : scope
                return Round({ chain.cancelled(with: scope) }, endsByRelease ? dropping(scope) : scope.cancel) {
                    try require(seen.value, isAmong: [.cancelled])
                    try work.requireEnded()
                    withExtendedLifetime(kept) {}
                }
            }
        }

        @Test(arguments: [false, true])
        func aChainThatSettlesAsItsScopeEndsEndsOnce(endsByRelease: Bool) async throws {
            try await contest { stage in
                let (scope, work, seen) = (CancellationScope(), Work<Token>(), Watched<[Ending]>([]))
                stage.observe(work.promise, into: seen).cancelled(with: scope)
                return Round({ work.resolver.fulfill(stage.token(1)) }, endsByRelease ? dropping(scope) : scope.cancel)
                {
                    try require(seen.only(), isAmong: .value(1), .cancelled)
                    try work.requireEnded()
                }
            }
        }
    }
}
