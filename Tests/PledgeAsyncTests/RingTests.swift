import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// How one key's load waits for another key.
enum Dependency: CaseIterable {
    /// Nothing but that key can end the wait.
    case directly, throughAChain, inAQueuedJob, inARetry, inAMap, inAResourcesUse, inAnOpening, inARun
    case inAnotherBody

    /// Another input, or a timeout of an hour, could end the wait.
    case inARace, inATimeout

    /// The wait is in a task that Pledge cannot tell from one which the load does not wait for.
    case inAChildTask, inATaskGroup

    /// As `inAChildTask`, with a timeout of an hour around it.
    case inATimedChildTask

    static let sure: [Dependency] = [
        .directly, .throughAChain, .inAQueuedJob, .inARetry, .inAMap, .inAResourcesUse, .inAnOpening, .inARun,
        .inAnotherBody,
    ]
}

/// Keys whose async loads each take a second, and then wait for the next key, round and round.
@available(macOS 15, *)
private struct Keys {
    let flight = SingleFlight<Int, Int>()
    let starts = Recorder<Int>()
    let ends = Recorder<Int>()
    let count: Int
    let dependency: Dependency

    func value(_ key: Int) async throws -> Int {
        try await flight.value(for: key) { try await load(key) }
    }

    func promise(_ key: Int) -> Promise<Int> {
        flight.run(key) { Promise { try await load(key) } }
    }

    private func valueInAChild(_ key: Int) async throws -> Int {
        async let child = value(key)
        return try await child
    }

    private func load(_ key: Int) async throws -> Int {
        starts.record(key)
        defer { ends.record(key) }
        try await rest(1)
        let next = (key + 1) % count
        switch dependency {
        case .directly: return try await value(next)
        case .throughAChain: return try await promise(next).map(on: nil) { $0 }.async()
        case .inAQueuedJob: return try await PromiseQueue(concurrently: 1).perform { try await value(next) }
        case .inARetry: return try await withRetry(attempts: 1) { try await value(next) }
        case .inAMap: return try await [next, next].map(concurrently: 2, value)[0]
        case .inAResourcesUse: return try await withResource(open: {}, close: { _ in }) { try await value(next) }
        case .inAnOpening: return try await withResource(open: { try await value(next) }, close: { _ in }) { $0 }
        case .inARun: return try await LatestFlight().perform { try await value(next) }
        case .inATimeout: return try await withTimeout(.seconds(3_600)) { try await value(next) }
        case .inATimedChildTask: return try await withTimeout(.seconds(3_600)) { try await valueInAChild(next) }
        case .inAnotherBody: return try await Promise { try await value(next) }.async()
        case .inARace: return try await race(promise(next), .never).async()
        case .inAChildTask: return try await valueInAChild(next)
        case .inATaskGroup:
            return try await withThrowingTaskGroup(of: Int.self) { group in
                group.addTask { try await value(next) }
                return try await group.next()!
            }
        }
    }

    /// Whether every load has returned, and a caller of any key would start a new one.
    var areFree: Bool {
        ends.count == starts.count && (0..<count).allSatisfy { flight.run($0) { Promise.value(7) }.value == 7 }
    }
}

@Suite(.strict, .timeLimit(.minutes(5))) struct RingTests {
    @available(macOS 15, *)
    @Test(arguments: Dependency.sure, [1, 2, 5])
    func anAwaitThatWouldCloseARingThrows(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let caller = Call { try await keys.value(0) }
            await clock.advance(by: .seconds(count))
            #expect(caller.promiseError == .returnedSelf)
            #expect(keys.areFree)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aBodyWhoseAwaitIsRefusedCarriesOn(inACancelledTask: Bool) async {
        await withVirtualTime { clock in
            let own = Recorder<Promise<Int>>()
            let body = Promise {
                try await rest(1)
                if inACancelledTask { withUnsafeCurrentTask { $0?.cancel() } }
                return (try? await own.elements[0].async()) ?? 7
            }
            own.record(body)
            await clock.advance(by: .seconds(1))
            #expect(own.elements[0].value == 7)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [nil, 3_600]) func aRingIsRefusedAmongManyOtherAwaits(theirTimeout: Int?) async {
        await withVirtualTime { clock in
            let flight = SingleFlight<Int, Int>()
            @Sendable func load(_ key: Int) async throws -> Int {
                try await flight.value(for: key) {
                    if key == 0 { return try await (1...300).map(concurrently: 300, loadPart)[0] }
                    try await rest(key == 16 ? 1 : 100)
                    return try await load(0)
                }
            }
            @Sendable func loadPart(_ key: Int) async throws -> Int {
                try await withTimeout(key == 16 ? nil : theirTimeout.map { .seconds($0) }) { try await load(key) }
            }
            for _ in 0..<10 {
                let caller = Call { try await load(0) }
                await clock.advance(by: .seconds(1))
                #expect(caller.promiseError == .returnedSelf)
            }
        }
    }

    @Test(.heavy, arguments: [false, true]) func manyNestedBodiesAreCancelledInLinearTime(areAllInAScope: Bool) async {
        let scope = CancellationScope()
        let work = Work<Void>()
        let innermost = Recorder<Void>()
        @Sendable func nest(_ depth: Int) -> Promise<Void> {
            let body = Promise<Void> {
                if depth == 0 { innermost.record(()) }
                try await (depth == 0 ? work.promise : nest(depth - 1)).async()
            }
            return areAllInAScope ? body.cancelled(with: scope) : body
        }
        // A search of the whole nest from each body would take longer than the test may.
        let outermost = nest(10_000).cancelled(with: scope)
        await innermost.elements(awaiting: 1)
        scope.cancel()
        await #expect(throws: CancellationError.self) { try await outermost.async() }
        #expect(work.stopCount == 1)
    }

    /// Work that waits to be cancelled, and whose cleanup awaits what `other` gives two seconds after that.
    @available(macOS 15, *)
    private func work(closingWith other: Recorder<Promise<Int>>, noting seen: Recorder<Int?>) -> Promise<Int> {
        Promise {
            try await withResource {
            } close: { _ in
                await linger(2)
                seen.record(try? await other.elements[0].async())
            } _: {
                try await Promise<Int>.never.async()
            }
        }
    }

    @available(macOS 15, *)
    @Test func aCancelledTaskThatABodyLeavesBehindMakesNoRing() async {
        await withVirtualTime { clock in
            let bodies = Recorder<Promise<Int>>()
            let seen = Recorder<Int?>()
            let work = work(closingWith: bodies, noting: seen)
            bodies.record(
                Promise {
                    let stray = Call { try await work.async() }
                    try await rest(1)
                    stray.cancel()
                    try await rest(5)
                    return 7
                })
            await clock.advance(by: .seconds(6))
            #expect(seen.elements == [7])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [nil, 3_600]) func aCleanupIsRefusedTheBodyThatWaitsForItsEnd(timeout: Int?) async {
        await withVirtualTime { clock in
            let bodies = Recorder<Promise<Int>>()
            let seen = Recorder<Int?>()
            let work = work(closingWith: bodies, noting: seen)
            bodies.record(
                Promise {
                    try await withTimeout(timeout.map { .seconds($0) }) {
                        try await withResource(open: {}, close: { _ in }) {
                            try await work.timeout(.seconds(1)).async()
                        }
                    }
                })
            let caller = Call(holding: bodies.elements[0])
            await clock.advance(by: .seconds(3))
            #expect(seen.elements == [nil] && caller.promiseError == .timedOut)
        }
    }

    @available(macOS 15, *)
    @Test func anAwaitStaysInARingThatACombinatorWillEnd() async {
        await withVirtualTime { clock in
            let own = Recorder<Promise<Void>>()
            let events = Recorder<String>()
            let body = Promise {
                try await rest(1)
                let work = Promise().ensureThen {
                    own.elements[0].timeout(.seconds(5)).recover { _ in events.record("cleaned up") }
                }
                try? await withTimeout(.seconds(1)) { try await work.async() }
                events.record("resumed")
            }
            own.record(body)
            let caller = Call(holding: body)
            await clock.advance(by: .seconds(6))
            #expect(events.elements == ["cleaned up", "resumed"] && caller.value != nil)
        }
    }

    @available(macOS 15, *)
    @Test func aResourceOutlastsARingThroughACombinatorThatATimeoutWillEnd() async {
        await withVirtualTime { clock in
            let watchers = Recorder<Promise<Void>>()
            let events = Recorder<String>()
            let work = Promise().delay(.seconds(1)).ensureThen {
                when(resolved: watchers.elements).done { _ in events.record("flushed") }
            }
            let user = Promise {
                try await withResource(open: {}, close: { _ in events.record("closed") }) { try await work.async() }
            }
            watchers.record(Promise { try await withTimeout(.seconds(5)) { try await user.shielded().async() } })
            await clock.advance(by: .seconds(2))
            user.cancel()
            await clock.advance(by: .seconds(4))
            #expect(events.elements == ["flushed", "closed"] && user.endedInCancellation)
        }
    }

    @available(macOS 15, *)
    @Test func cancellingEndsARingThroughACleanup() async {
        await withVirtualTime { clock in
            let own = Recorder<Promise<Void>>()
            let body = Promise {
                try await rest(1)
                try await Promise().ensureThen { own.elements[0].recover { _ in } }.async()
            }
            own.record(body)
            await clock.advance(by: .seconds(1))
            body.cancel()
            await clock.advance(by: .zero)
            #expect(body.endedInCancellation)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func cleanupsKeepTheirOrderWhenAnAwaitCanLeaveTheRing(isStray: Bool) async {
        await withVirtualTime { clock in
            let own = Recorder<Promise<Void>>()
            let cleanups = Recorder<Int>()
            let body = Promise {
                try await rest(1)
                let work = Promise()
                    .ensureThen { own.elements[0].recover { _ in }.done { cleanups.record(1) } }
                    .ensure { cleanups.record(2) }
                guard isStray else { return try await withTimeout(.seconds(1)) { try await work.async() } }
                let stray = Call { try await work.async() }
                try await rest(1)
                stray.cancel()
                try await rest(1)
            }
            own.record(body)
            await clock.advance(by: .seconds(3))
            #expect(cleanups.elements == [1, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [(1, 1), (1, 150), (150, 1)])
    func aTimeoutEndsARingThroughACleanupOfAnySize(awaitCount: Int, linkCount: Int) async {
        await withVirtualTime { clock in
            let pages = Recorder<Promise<Int>>()
            let preview = Promise {
                try await withResource {
                } close: { _ in
                    await linger(1)
                    _ = try? await (0..<awaitCount).map(concurrently: awaitCount) { _ in
                        let page = (0..<linkCount).reduce(pages.elements[0]) { page, _ in page.map(on: nil) { $0 } }
                        return try? await page.async()
                    }
                } _: {
                    1
                }
            }
            pages.record(Promise { try await withTimeout(.seconds(5)) { try await preview.async() } })
            let caller = Call(holding: pages.elements[0])
            await clock.advance(by: .seconds(5))
            #expect(caller.promiseError == .timedOut && preview.endedInCancellation)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aTimeoutEndsARingThroughWhatIsNeverCancelled(isClosing: Bool) async {
        await withVirtualTime { clock in
            let flight = SingleFlight<String, Int>()
            @Sendable func page() async throws -> Int {
                try await flight.value(for: "page") { try await withTimeout(.seconds(5)) { try await preview() } }
            }
            @Sendable func preview() async throws -> Int {
                try await flight.value(for: "preview") {
                    try await rest(1)
                    return try await withResource {
                        if !isClosing { _ = try? await page() }
                    } close: { _ in
                        await linger(1)
                        if isClosing { _ = try? await page() }
                    } _: {
                        try await Promise<Int>.never.async()
                    }
                }
            }
            let caller = Call(page)
            await clock.advance(by: .seconds(6))
            #expect(caller.promiseError == .timedOut)
        }
    }

    @available(macOS 15, *)
    @Test func aHandlerThatWouldCloseARingThroughABodyIsRejected() async {
        await withVirtualTime { clock in
            let bodies = Recorder<Promise<Int>>()
            let step = after(.seconds(1)).asPromise().then { bodies.elements[0] }
            bodies.record(Promise { try await step.async() })
            await clock.advance(by: .seconds(1))
            #expect(bodies.elements[0].error as? PromiseError == .returnedSelf)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [Dependency.inARace, .inATimeout], [2, 5])
    func aRingThatCouldEndByItselfEndsWhenItsLastCallerLeaves(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let callers = (0..<count).map { key in Call { try await keys.value(key) } }
            await clock.advance(by: .seconds(count))
            for caller in callers {
                #expect(keys.ends.count == 0)
                caller.cancel()
                await clock.advance(by: .zero)
                #expect(caller.endedInCancellation)
            }
            #expect(keys.areFree)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [1, 2, 5]) func aTimeoutInsideEndsARingThatItsCallerHasLeft(count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: .inATimedChildTask)
            let caller = Call { try await keys.value(0) }
            await clock.advance(by: .seconds(count))
            caller.cancel()
            await clock.advance(by: .seconds(3_600))
            #expect(caller.endedInCancellation && keys.areFree)
        }
    }

    @available(macOS 15, *)
    @Test func aWaitThatATimeoutWillEndIsNotRefused() async {
        await withVirtualTime { clock in
            let cache = PromiseCache<String, Int>()
            @Sendable func page() async throws -> Int {
                try await cache.value(for: "page") {
                    (try? await withTimeout(.seconds(5)) { try await preview() }) ?? 1
                }
            }
            @Sendable func preview() async throws -> Int {
                try await cache.value(for: "preview") {
                    try await rest(1)
                    return try await page() + 1
                }
            }
            let callers = [Call(page), Call(preview)]
            await clock.advance(by: .seconds(5))
            #expect(callers.map(\.value) == [1, 2])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aWaitThatItsTimeoutCannotReachIsRefused(isForAGuarantee: Bool) async {
        await withVirtualTime { clock in
            let pages = Recorder<Promise<Int>>()
            let preview = Promise {
                try await rest(1)
                return (try? await pages.elements[0].async()) ?? 7
            }
            pages.record(
                Promise {
                    try await withTimeout(.seconds(5)) {
                        if isForAGuarantee { return await preview.recover { _ in .value(0) }.async() }
                        return try await withResource(open: { try await preview.async() }, close: { _ in }) { $0 }
                    }
                })
            let caller = Call(holding: pages.elements[0])
            await clock.advance(by: .seconds(1))
            #expect(caller.value == 7)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [Dependency.inARace, .inAChildTask, .inATaskGroup], [1, 2, 5, 200])
    func cancellingOneKeyEndsARingOfAnyLength(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let hasEnded = Recorder<Void>()
            let caller = keys.promise(0).onEnded { hasEnded.record(()) }
            await clock.advance(by: .seconds(count))
            #expect(keys.starts.count == count && caller.isPending)
            keys.flight.cancel(count - 1)
            await clock.advance(by: .zero)
            #expect(caller.endedInCancellation && hasEnded.count == 1)
            #expect(keys.areFree)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func aTaskThatABodyLeavesBehindMakesNoRing(callerLeaves: Bool) async {
        await withVirtualTime { clock in
            let cache = PromiseCache<String, Int>()
            let prefetches = Recorder<Call<Int>>()
            let caller = Call {
                try await cache.value(for: "page") {
                    prefetches.record(
                        Call { try await cache.value(for: "preview") { try await cache.value(for: "page") { 0 } + 1 } })
                    try await rest(5)
                    return 1
                }
            }
            await clock.advance(by: .seconds(1))
            if callerLeaves { caller.cancel() }
            await clock.advance(by: .seconds(4))
            #expect(prefetches.elements[0].value == 2)
        }
    }
}
