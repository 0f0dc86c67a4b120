import PledgeAsync
import TestSupport
import Testing

extension Races {
    struct AdoptionRaceTests {
        /// Each piece of work leads to the next, through promises that nobody holds.
        private static func poll(_ works: ArraySlice<Work<Token>>, started: Watched<Int>) -> Promise<Token> {
            started.update { $0 += 1 }
            let promise = works[works.startIndex].promise
            return works.count == 1 ? promise : promise.then(on: nil) { _ in poll(works.dropFirst(), started: started) }
        }

        @Test func cancellationReachesTheWorkUnderWayThroughACollapse() async throws {
            // The last work is never used if the cancellation comes first.
            try await contest(mayReport: [.abandonedResolver]) { stage in
                let works = (0..<4).map { _ in Work<Token>() }
                let (started, seen) = (Watched(0), Watched<[Ending]>([]))
                let outer = stage.observe(Self.poll(works[...], started: started), into: seen)
                return Round({ for work in works.dropLast() { work.resolver.fulfill(stage.token()) } }, outer.cancel) {
                    try require(seen.only(), isAmong: .cancelled)
                    for work in works.prefix(started.value) { try work.requireEnded() }
                }
            }
        }

        @Test(arguments: [false, true])
        func aConsumerThatJoinsARelayIsNotLostToItsCollapse(outerLeaves: Bool) async throws {
            try await contest { stage in
                let works = (0..<3).map { _ in Work<Token>() }
                let (inner, outer) = (Watched<[Ending]>([]), Watched<[Ending]>([]))
                let relay = Self.poll(works[...], started: Watched(0))
                let end = stage.observe(Promise().then(on: nil) { relay }, into: outer)
                return Round(
                    { for work in works.dropLast() { work.resolver.fulfill(stage.token()) } },
                    {
                        stage.observe(relay, into: inner)
                        if outerLeaves { end.cancel() }
                    }
                ) {
                    works[2].resolver.fulfill(stage.token(2))
                    try require(inner.only(), isAmong: .value(2))
                    try require(outer.only(), isAmong: outerLeaves ? .cancelled : .value(2))
                }
            }
        }

        @Test func twoLevelsThatAdoptAtOnceStillPassOnValuesAndCancellation() async throws {
            try await contest { stage in
                let (first, second, last) = (Work<Token>(), Work<Token>(), Work<Token>())
                let seen = Watched<[Ending]>([])
                let inner = Watched<Promise<Token>?>(second.promise.then(on: nil) { _ in last.promise })
                let outer = first.promise.then(on: nil) { _ in inner.update { $0.take()! } }
                let end = stage.observe(outer, into: seen)
                return Round({ first.resolver.fulfill(stage.token()) }, { second.resolver.fulfill(stage.token()) }) {
                    let cancels = stage.choose(true, false)
                    if cancels { end.cancel() } else { last.resolver.fulfill(stage.token(3)) }
                    try require(seen.only(), isAmong: cancels ? .cancelled : .value(3))
                    try last.requireEnded()
                }
            }
        }

        @Test func promisesThatAdoptEachOtherAtOnceAreRefused() async throws {
            try await contest { stage in
                let works = [Work<Token>(), Work<Token>()]
                let ring = Watched<[Promise<Token>]>([])
                for (index, work) in works.enumerated() {
                    ring.append(work.promise.then(on: nil) { _ in ring.value[1 - index] })
                }
                return Round({ works[0].resolver.fulfill(stage.token()) }, { works[1].resolver.fulfill(stage.token()) })
                {
                    for promise in ring.value {
                        try require(promise.ending, isAmong: Ending(.failure(PromiseError.returnedSelf)))
                    }
                }
            }
        }

        @Test func loadsThatJoinEachOtherAtOnceAreRefused() async throws {
            try await contest { stage in
                let gates = [Work<Void>(), Work<Void>()]
                let flight = SingleFlight<Int, Token>()
                let seen = Watched<[Ending]>([])
                let entered = Watched(0)
                @Sendable func load(_ key: Int) async throws -> Token {
                    try await flight.value(for: key) {
                        entered.update { $0 += 1 }
                        try await gates[key].promise.async()
                        return try await load(1 - key)
                    }
                }
                for key in 0..<2 { stage.observe(Promise { try await load(key) }, into: seen) }
                _ = try? entered.wait("both to begin") { $0 == 2 }
                return Round(gates[0].resolver.fulfill_, gates[1].resolver.fulfill_) {
                    let refusal = Ending(.failure(PromiseError.returnedSelf))
                    try require(try seen.wait("both to end") { $0.count == 2 }, isAmong: [refusal, refusal])
                }
            }
        }

        @Test func aChainThatAdoptsNeverAsItIsDroppedIsFreed() async throws {
            try await contest { stage in
                let work = Work<Token>()
                let seen = Watched<[Ending]>([])
                let relay = work.promise.then(on: nil) { _ in stage.observe(.never, into: seen) }
                let end = stage.observe(Promise().then(on: nil) { relay }, into: seen)
                return Round({ work.resolver.fulfill(stage.token()) }, dropping(end)) {
                    try require(seen.value, isAmong: [])
                }
            }
        }

        @Test(arguments: [false, true])
        func twoConsumersOfNeverAreFreedHoweverTheyGo(oneIsCancelled: Bool) async throws {
            try await contest { stage in
                let never = Promise<Token>.never
                let (dropped, other) = (Watched<[Ending]>([]), Watched<[Ending]>([]))
                return Round(
                    dropping(stage.observe(never, into: dropped)),
                    {
                        let consumer = stage.observe(never, into: other)
                        if oneIsCancelled { consumer.cancel() }
                    }
                ) {
                    try require(dropped.value, isAmong: [])
                    try require(other.value, isAmong: oneIsCancelled ? [.cancelled] : [])
                }
            }
        }
    }
}
