import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// How one key's load waits for another key.
enum Dependency: CaseIterable {
    /// In the load's own task, or through an async form.
    case directly, inAQueuedJob, inARetry, inAMap, inAResourcesUse, inAnOpening, inARun, inATimeout

    /// In a way that Pledge cannot tell from one which the load does not wait for.
    case throughAChain, inAnotherBody, inARace, inAChildTask, inATaskGroup, inATimedChildTask

    static let sure: [Dependency] = [
        .directly, .inAQueuedJob, .inARetry, .inAMap, .inAResourcesUse, .inAnOpening, .inARun, .inATimeout,
    ]

    static let unsure = allCases.filter { !sure.contains($0) }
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
    func aLoadThatWouldCloseARingFails(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let caller = Call { try await keys.value(0) }
            await clock.advance(by: .seconds(count))
            #expect(caller.promiseError == .returnedSelf)
            #expect(keys.areFree)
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
        let outermost = nest(10_000).cancelled(with: scope)
        await innermost.elements(awaiting: 1)
        scope.cancel()
        await #expect(throws: CancellationError.self) { try await outermost.async() }
        #expect(work.stopCount == 1)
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
    @Test(arguments: Dependency.unsure, [1, 2, 5])
    func anyOtherRingWaitsAndIsFreeWhenItsCallerTimesOut(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let caller = Call { try await withTimeout(.seconds(60)) { try await keys.value(0) } }
            await clock.advance(by: .seconds(59))
            #expect(caller.isPending && keys.ends.count == 0)
            await clock.advance(by: .seconds(1))
            #expect(caller.promiseError == .timedOut && keys.areFree)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func twoKeysThatWaitForEachOtherThroughWhenComeFree(inReverse: Bool) async {
        await withVirtualTime { clock in
            let cache = PromiseCache<Int, Int>()
            @Sendable func load(_ key: Int) -> Promise<Int> {
                cache.run(key) { after(.seconds(1)).then { when(fulfilled: [load(1 - key)]).firstValue } }
            }
            let callers = [load(0), load(1)]
            await clock.advance(by: .seconds(60))
            #expect(callers.allSatisfy { $0.isPending })
            for caller in inReverse ? callers.reversed() : callers { caller.cancel() }
            await clock.advance(by: .zero)
            #expect(callers.allSatisfy { $0.error != nil })
            #expect((0..<2).map { cache.run($0, on: nil) { Promise.value(7) }.value } == [7, 7])
        }
    }

    @available(macOS 15, *)
    @Test func loadsThatShareADependencyMakeNoRing() async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let cache = PromiseCache<Int, Int>()
            @Sendable func fibonacci(_ index: Int) async throws -> Int {
                try await cache.value(for: index) {
                    try await rest(1)
                    return index < 2
                        ? index : try await [index - 1, index - 2].map(concurrently: 2, fibonacci).reduce(0, +)
                }
            }
            let value = try await fibonacci(40)
            #expect(value == 102_334_155)
        }
    }

    @available(macOS 15, *)
    @Test func aTimeoutOnABodyThatAwaitsItselfStillFires() async {
        await withVirtualTime { clock in
            let (gate, own) = (Work<Void>(), Recorder<Promise<Void>>())
            let body = gate.promise.asyncMap { try await race(own.elements[0], .never).async() }
            own.record(body)
            gate.resolver.fulfill_()
            let caller = body.timeout(.seconds(1))
            await clock.advance(by: .seconds(1))
            #expect(caller.promiseError == .timedOut)
            body.cancel()
            await clock.advance(by: .zero)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [Dependency.inARace, .inAChildTask, .inATaskGroup], [1, 2, 5, 200])
    func cancellingOneKeyEndsARingOfAnyLength(dependency: Dependency, count: Int) async {
        await withVirtualTime { clock in
            let keys = Keys(count: count, dependency: dependency)
            let caller = keys.promise(0)
            await clock.advance(by: .seconds(count))
            #expect(keys.starts.count == count && caller.isPending)
            keys.flight.cancel(count - 1)
            await clock.advance(by: .zero)
            #expect(caller.endedInCancellation)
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
            // The prefetch has no claim on the load that began it.
            #expect(
                callerLeaves ? prefetches.elements[0].promiseError == .returnedSelf : prefetches.elements[0].value == 2)
        }
    }
}
