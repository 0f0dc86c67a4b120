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

        /// The second member is a handler in one round, and an async body in the next.
        @Test func aRingThatAnAwaitClosesAtTheSameMomentIsRefused() async throws {
            try await contest { stage in
                let gates = [Work<Void>(), Work<Void>()]
                let ring = Watched<[Promise<Token>]>([])
                let seen = Watched<[Ending]>([])
                for (index, gate) in gates.enumerated() {
                    let other: @Sendable () -> Promise<Token> = { ring.value[1 - index] }
                    let member =
                        index == 1 && stage.choose(true, false)
                        ? gate.promise.then(on: nil, other) : gate.promise.asyncMap { try await other().async() }
                    ring.append(member)
                    stage.observe(member, into: seen)
                }
                return Round(gates[0].resolver.fulfill_, gates[1].resolver.fulfill_) {
                    let refusal = Ending(.failure(PromiseError.returnedSelf))
                    try require(try seen.wait("both to end") { $0.count == 2 }, isAmong: [refusal, refusal])
                }
            }
        }

        @Test func aRingOfAsyncBodiesThatIsCancelledAtBothEndsHasAnEnd() async throws {
            try await contest(mayReport: [.lateConsumer]) { stage in
                let ring = Watched<[Promise<Token>]>([])
                let gate = Guarantee<Void>.pending()
                let endCount = Watched(0)
                for index in 0..<2 {
                    let member = Promise { [gate = gate.guarantee, token = stage.token()] in
                        await gate.async()
                        async let other = ring.value[1 - index].async()
                        _ = try await other
                        return token
                    }
                    ring.append(member.onEnded { endCount.update { $0 += 1 } })
                }
                gate.resolve(())
                let members = ring.value
                return Round(members[0].cancel, members[1].cancel) {
                    try endCount.wait("both to end") { $0 == 2 }
                }
            }
        }

        /// With the padding, the ring is too long for the cancelling threads to search.
        @Test(arguments: [false, true], [0, 20])
        func aRingOfTwoCleanupsEndsHoweverItIsCancelled(byAScope: Bool, padding: Int) async throws {
            try await contest { _ in
                let gate = Guarantee<Void>.pending()
                let ring = Watched<[Promise<Void>]>([])
                let scope = CancellationScope()
                let endCount = Watched(0)
                for index in 0..<2 {
                    let member = Promise(gate.guarantee).ensureThen(on: nil) {
                        (0..<padding).reduce(when(resolved: [ring.value[1 - index]]).asVoid()) { chain, _ in
                            chain.map(on: nil) {}
                        }
                    }
                    ring.append(member.onEnded { endCount.update { $0 += 1 } }.cancelled(with: scope))
                }
                gate.resolve(())
                let members = ring.value
                return Round({ if byAScope { scope.cancel() } else { members[0].cancel() } }, members[1].cancel) {
                    try endCount.wait("both to end") { $0 == 2 }
                    // The end of one may fulfil the other, before that is cancelled.
                    try require(members.filter(\.isCancelled).count, isAmong: 1, 2)
                    withExtendedLifetime(scope) {}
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
