import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// Chains of any length, on a 512 KiB stack.
@Suite(.strict, .heavy, .timeLimit(.minutes(5))) struct DepthTests {
    /// CI's optimized run sets a million links, and its sanitized runs fewer, as each link there is many times slower.
    static let length = ProcessInfo.processInfo.environment["PLEDGE_CHAIN_LENGTH"].flatMap(Int.init) ?? 100_000

    /// Far more than recursion could survive on this stack.
    static let nesting = length / 20

    static func chain(after root: Promise<Int>, length: Int = length) -> Promise<Int> {
        (0..<length).reduce(root) { promise, _ in promise.map(on: nil) { $0 + 1 } }
    }

    static func poll(_ remaining: Int) -> Promise<Int> {
        Promise().then(on: nil) { remaining == 0 ? .value(7) : poll(remaining - 1) }
    }

    @Test func aLongChainIsFulfilled() async throws {
        let holds = try await onSmallStack {
            let work = Work<Int>()
            let end = Self.chain(after: work.promise)
            work.resolver.fulfill(0)
            return end.value == Self.length
        }
        #expect(holds)
    }

    @Test func aLongChainIsRejected() async throws {
        let holds = try await onSmallStack {
            let work = Work<Int>()
            let end = Self.chain(after: work.promise)
            work.resolver.reject(TestError())
            return end.testError != nil
        }
        #expect(holds)
    }

    @Test func aLongChainIsCancelled() async throws {
        let holds = try await onSmallStack {
            let work = Work<Int>()
            let end = Self.chain(after: work.promise)
            end.cancel()
            return work.stopCount == 1 && end.endedInCancellation
        }
        #expect(holds)
    }

    @Test func aLongChainIsReleased() async throws {
        let holds = try await onSmallStack {
            let census = Census()
            _ = Self.chain(after: .never).done(on: nil) { [token = census.token()] _ in _ = token }
            return census.live == 0
        }
        #expect(holds)
    }

    @Test func aLongRecursionIsAdopted() async throws {
        let holds = try await onSmallStack { Self.poll(Self.length).value == 7 }
        #expect(holds)
    }

    @Test func nestedJoinsAreSettledCancelledAndReleased() async throws {
        let holds = try await onSmallStack {
            let nest = { (root: Promise<Int>) in (0..<Self.nesting).reduce(root) { promise, _ in race([promise]) } }
            let (fulfilled, cancelled, census) = (Work<Int>(), Work<Int>(), Census())
            let end = nest(fulfilled.promise)
            fulfilled.resolver.fulfill(1)
            nest(cancelled.promise).cancel()
            _ = nest(.never).done(on: nil) { [token = census.token()] _ in _ = token }
            return end.value == 1 && cancelled.stopCount == 1 && census.live == 0
        }
        #expect(holds)
    }

    @Test func chainsThroughUsersOwnAdaptersAreSettledAndCancelled() async throws {
        let holds = try await onSmallStack {
            let wrap = { (root: Promise<Int>) in
                (0..<Self.nesting).reduce(root) { inner, _ in
                    Promise { seal in
                        inner.pipe(to: seal.resolve)
                        seal.onCancel(inner.cancel)
                    }
                }
            }
            let (fulfilled, cancelled) = (Work<Int>(), Work<Int>())
            let end = wrap(fulfilled.promise)
            fulfilled.resolver.fulfill(1)
            wrap(cancelled.promise).cancel()
            return end.value == 1 && cancelled.stopCount == 1
        }
        #expect(holds)
    }

    @Test func resolversThatHoldEachOtherAreAbandoned() async throws {
        let holds = try await onSmallStack {
            let reports = Reports.during {
                var last = Promise<Int>.pending().resolver
                for _ in 1..<Self.nesting {
                    let next = Promise<Int>.pending().resolver
                    next.onCancel { [last] in _ = last }
                    last = next
                }
            }
            return reports.count == Self.nesting
        }
        #expect(holds)
    }

    @Test func aLimitTakesAnyNumberOfSettledJobs() async throws {
        let holds = try await onSmallStack {
            let all = when(fulfilled: 0..<Self.length, concurrently: 4, on: nil) { Promise.value($0) }
            return all.value?.elementsEqual(0..<Self.length) == true
        }
        #expect(holds)
    }

    @Test func retryTakesAnyNumberOfAttempts() async throws {
        let holds = try await onSmallStack {
            let calls = Recorder<Void>()
            let result = retry(attempts: Self.nesting, backoff: .atOnce, on: nil) { () -> Promise<Int> in
                calls.record(())
                return .failure()
            }
            return result.testError != nil && calls.count == Self.nesting
        }
        #expect(holds)
    }

    @Test func waitingDeepInsideHandlersDoesThePostponedWork() async throws {
        @Sendable func descend(_ depth: Int) -> Promise<Int> {
            Promise().map(on: nil) { depth == 0 ? 0 : try descend(depth - 1).wait() + 1 }
        }
        #expect(try await onSmallStack { try descend(24).wait() } == 24)
    }

    /// What keeps the top of a cancelled chain pending.
    enum Obstacle: CaseIterable { case asyncBody, cleanup, queuedHandler }

    /// Each cancellation finds all the links above it marked. Looking at them each time would outlast the time limit.
    @Test(arguments: Obstacle.allCases) func cancellingEveryLinkFromTheTopDownIsLinear(obstacle: Obstacle) async {
        let (gate, manual, started) = (Guarantee<Void>.pending(), ManualDispatcher(), Recorder<Void>())
        @Sendable func begin() -> Guarantee<Void> {
            started.record(())
            return gate.guarantee
        }
        var tail: Promise<Void> =
            switch obstacle {
            case .asyncBody: Promise(operation: { await begin().async() })
            case .cleanup: Promise().ensureThen(on: nil, begin)
            case .queuedHandler: Promise(begin().map(on: nil) {}).timeout(.seconds(3_600)).ensure(on: manual) {}
            }
        await started.elements(awaiting: 1)
        let scope = CancellationScope()
        for _ in 0..<Self.nesting * 3 { tail = tail.then(on: nil) { Promise() }.cancelled(with: scope) }
        scope.cancel()
        #expect(tail.isCancelled && tail.isPending)
        gate.resolve(())
        manual.runAll()
        await #expect(throws: CancellationError.self) { try await tail.async() }
    }

    enum Sweep: CaseIterable { case byAScope, innermostFirst, outermostFirst }

    /// Each cleanup waits for the one before. A search of them all from each would outlast the time limit.
    @Test(arguments: Sweep.allCases) func nestedCleanupsAreCancelledInLinearTime(sweep: Sweep) {
        let gate = Guarantee<Void>.pending()
        let scope = CancellationScope()
        var levels = [Promise().ensureThen(on: nil) { gate.guarantee }.cancelled(with: scope)]
        for index in 0..<(sweep == .byAScope ? Self.nesting : Self.nesting / 5) {
            let level = Promise().ensureThen(on: nil) { [inner = levels[index]] in when(resolved: [inner]).asVoid() }
            levels.append(level.cancelled(with: scope))
        }
        switch sweep {
        case .byAScope: scope.cancel()
        case .innermostFirst: for level in levels { level.cancel() }
        case .outermostFirst: for level in levels.reversed() { level.cancel() }
        }
        #expect(levels.allSatisfy { $0.isCancelled && $0.isPending })
        gate.resolve(())
        #expect(levels.allSatisfy { $0.endedInCancellation })
        withExtendedLifetime(scope) {}
    }

    @Test(arguments: [false, true]) func consumersLeaveOnePromiseInLinearTime(lastFirst: Bool) {
        let work = Work<Int>()
        let consumers = (0..<Self.nesting).map { _ in work.promise.branch() }
        for consumer in lastFirst ? consumers.reversed() : consumers { consumer.cancel() }
        #expect(work.stopCount == 1 && consumers.allSatisfy(\.endedInCancellation))
    }

    /// Makes many things with `link`, each of which holds the one before, and expects releasing the last to free all.
    static func expectRelease(_ link: @escaping @Sendable (_ holder: @escaping @Sendable () -> Void) -> any Sendable)
        async throws
    {
        let census = Census()
        let held = try await onSmallStack {
            var last: any Sendable = ()
            for _ in 0..<nesting / 5 { last = link { [last, token = census.token()] in _ = (last, token) } }
            return withExtendedLifetime(last) { census.live }
        }
        #expect(held == nesting / 5 && census.live == 0)
    }

    // An overflow ends the process, so each of these has one of its own.

    @Test func chainsOnNeverThatHoldEachOtherAreReleased() async {
        await #expect(processExitsWith: .success) {
            try await DepthTests.expectRelease { Promise<Void>.never.done(on: nil, $0) }
            try await DepthTests.expectRelease { Promise<Void>.never.shielded().cauterize().finally(on: nil, $0) }
            try await DepthTests.expectRelease { race([Promise<Void>.never.done(on: nil, $0), .never]) }
            try await DepthTests.expectRelease { after(seconds: .infinity).done(on: nil, $0) }
        }
    }

    @Test func chainsThatHoldEachOthersScopesAreCancelled() async {
        await #expect(processExitsWith: .success) {
            try await DepthTests.expectRelease { holder in
                let scope = CancellationScope()
                Promise<Void>.never.done(on: nil, holder).cancelled(with: scope)
                return scope
            }
        }
    }

    @Test func chainsThatHoldEachOthersResolversAreAbandoned() async {
        await #expect(processExitsWith: .success) {
            conf.logHandler = { _ in }
            try await DepthTests.expectRelease { holder in
                let (promise, resolver) = Promise<Void>.pending()
                _ = promise.done(on: nil, holder)
                return resolver
            }
        }
    }

    enum Plumbing: CaseIterable {
        case limit, resolvedLimit, thenMap, when, race, timeout, retry, progress

        /// A promise that passes on the outcome of `inner`.
        func around(_ inner: Promise<Int>) -> Promise<Int> {
            switch self {
            case .limit: Pledge.when(fulfilled: [0], concurrently: 1, on: nil) { _ in inner }.map(on: nil) { $0[0] }
            case .resolvedLimit:
                Pledge.when(resolved: [0], concurrently: 1, on: nil) { _ in inner }.map(on: nil) { try $0[0].get() }
            case .thenMap: Promise.value([0]).thenMap(on: nil) { _ in inner }.map(on: nil) { $0[0] }
            case .when: Pledge.when(fulfilled: [inner]).map(on: nil) { $0[0] }
            case .race: Pledge.race([inner, .never], losers: .cancel)
            case .timeout: inner.timeout(.seconds(3_600))
            case .retry: Pledge.retry(attempts: 1, on: nil) { inner }
            case .progress:
                PledgeAdapters.when(fulfilled: [inner], progress: .discreteProgress(totalUnitCount: 0)).map(on: nil) {
                    $0[0]
                }
            }
        }
    }

    /// Whatever their number, the handler after them can nest as many calls as one on the work itself.
    @Test(
        arguments: Plumbing.allCases,
        [Result<Int, any Error>.success(1), .failure(TestError()), .failure(CancellationError())])
    func onlyUsersCodeCountsTowardTheNestingLimit(plumbing: Plumbing, outcome: Result<Int, any Error>) {
        for layers in [1, 15, 40] {
            let (work, ranAtOnce) = (Work<Int>(), Recorder<Bool>())
            let end = (0..<layers).reduce(work.promise) { inner, _ in plumbing.around(inner) }
            end.pipe { _ in nested(14) { ranAtOnce.record(Promise().map(on: nil) { 1 }.value == 1) } }
            if case .failure(is CancellationError) = outcome { end.cancel() } else { work.resolver.resolve(outcome) }
            #expect(ranAtOnce.elements == [true], "behind \(layers) layers")
        }
    }
}
