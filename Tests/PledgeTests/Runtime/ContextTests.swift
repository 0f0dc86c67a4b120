import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

private typealias Note = @Sendable () -> Void

private func noting<Value>(_ note: Note, _ value: Value) -> Value {
    note()
    return value
}

/// A chain after `source`, in which one closure calls `note`.
private struct Spot: Sendable, CustomStringConvertible {
    let description: String
    let build: @Sendable (_ source: Promise<Int>, _ note: @escaping Note) -> Any

    init(_ description: String, _ build: @escaping @Sendable (Promise<Int>, @escaping Note) -> Any) {
        (self.description, self.build) = (description, build)
    }
}

private func failing(_ source: Promise<Int>) -> Promise<Int> { source.map(on: nil) { _ in throw TestError() } }

private let spots: [Spot] = [
    Spot("map") { source, note in source.map { _ in note() } },
    Spot("map(on: queue)") { source, note in source.map(on: .global(), flags: .barrier) { _ in note() } },
    Spot("map(on: nil)") { source, note in source.map(on: nil) { _ in note() } },
    Spot("map on the main actor") { source, note in source.map { @MainActor _ in note() } },
    Spot("compactMap") { source, note in source.compactMap { noting(note, $0) } },
    Spot("then") { source, note in source.then { _ in noting(note, Promise()) } },
    Spot("done") { source, note in source.done { _ in note() } },
    Spot("get") { source, note in source.get { _ in note() } },
    Spot("tap") { source, note in source.tap { _ in note() } },
    Spot("ensure") { source, note in source.ensure(note) },
    Spot("ensureThen") { source, note in source.ensureThen { noting(note, Guarantee()) } },
    Spot("recover") { source, note in failing(source).recover { _ in noting(note, Promise.value(0)) } },
    Spot("catch") { source, note in failing(source).catch { _ in note() } },
    Spot("finally") { source, note in source.cauterize().finally(note) },
    Spot("pipe") { source, note in source.pipe { _ in note() } },
    Spot("onSettled") { source, note in source.onSettled { _ in note() } },
    Spot("complete") { source, note in source.complete { _ in note() } },
    Spot("mapValues") { source, note in source.map { [$0] }.mapValues { _ in note() } },
    Spot("thenMap") { source, note in source.map { [$0] }.thenMap { _ in noting(note, Promise()) } },
    Spot("a guarantee's map") { source, note in when(resolved: source).map { _ in note() } },
    Spot("after when") { source, note in when(fulfilled: [source]).map(on: nil) { _ in note() } },
    Spot("after race") { source, note in race([source]).map(on: nil) { _ in note() } },
    Spot("after a delay") { source, note in source.delay(.milliseconds(1)).map(on: nil) { _ in note() } },
    Spot("after a timeout") { _, note in Promise<Int>.never.timeout(.milliseconds(1)).catch(on: nil) { _ in note() } },
    Spot("a chain built in a handler") { source, note in source.then { _ in after(.milliseconds(1)).done(note) } },
    Spot("a queue's async") { source, note in source.then { _ in DispatchQueue.global().async(.promise) { note() } } },
    Spot("a later job") { source, note in
        when(fulfilled: 0..<2, concurrently: 1) { $0 == 0 ? source : noting(note, source) }
    },
    Spot("an iterator's later job") { source, note in
        when(fulfilled: (0..<2).lazy.map { $0 == 0 ? source : noting(note, source) }.makeIterator(), concurrently: 1)
    },
    Spot("retry's condition") { source, note in
        retry(attempts: 2, backoff: .atOnce, if: { _ in noting(note, false) }) { failing(source) }.catch { _ in }
    },
    Spot("a later attempt") { source, note in
        let attempts = Recorder<Void>()
        return retry(attempts: 2, backoff: .constant(.milliseconds(1))) {
            attempts.record(())
            return attempts.count == 1 ? failing(source) : noting(note, source)
        }
    },
    Spot("asyncMap") { source, note in source.asyncMap { _ in note() } },
    Spot("an async body in a handler") { source, note in source.then { _ in Promise { () async in note() } } },
    Spot("a PromiseHandler") { source, note in
        let handler = PromiseHandler<Int, Void> { _ in note() }
        return Local.bind("caller") { source.map(running: handler) }
    },
    Spot("a callback") { source, note in
        let callback = conf.carrying { (_: Void) in note() }
        return Local.bind("caller") { source.map(on: nil) { _ in callback(()) } }
    },
]

private actor Server {
    private var served = 0

    /// Gives what a handler on this actor sees after `work`.
    func handle(_ work: Promise<Int>, as name: String) -> Promise<Local.Values> {
        Local.bind(name) {
            work.map { _ in
                self.served += 1
                return Local.Values()
            }
        }
    }

    /// Queues a body and then a handler, while it holds the actor.
    func enqueue(_ order: Recorder<String>) {
        _ = Guarantee { () async in
            self.served += 1
            order.record("body")
        }
        Guarantee().done {
            self.served += 1
            order.record("handler")
        }
    }
}

/// Runs `body` in a task of that priority. Awaiting the task itself would raise it.
private func atPriority<Output: Sendable>(
    _ priority: TaskPriority, _ body: @escaping @Sendable () async -> Output
) async -> Output {
    let output = Recorder<Output>()
    Task.detached(priority: priority) { output.record(await body()) }
    return await output.elements(awaiting: 1)[0]
}

@Suite(.strict, .timeLimit(.minutes(5))) struct ContextTests {
    @Test(arguments: spots) fileprivate func aCarriedValueIsTheAttachersInEveryClosure(spot: Spot) async {
        let (work, seen) = (Work<Int>(), Recorder<String?>())
        let chain = Local.bind("attacher") { spot.build(work.promise) { seen.record(Local.carried) } }
        Local.bind("settler") { work.resolver.fulfill(1) }
        #expect(await seen.elements(awaiting: 1) == ["attacher"])
        withExtendedLifetime(chain) {}
    }

    @Test func aRequestIDReachesAllThreeCallsOnceItIsCarried() async {
        await #expect(processExitsWith: .success) {
            @Sendable func call(_ seen: [String?]) -> Guarantee<[String?]> {
                after(.milliseconds(1)).map(on: nil) { [id = Local.carried] in seen + [id] }
            }
            func request() async -> [String?] {
                await Local.$carried.withValue("7") { call([]).then(call).then(call) }.async()
            }
            #expect(await request() == ["7", nil, nil])
            conf.carry(Local.$carried)
            conf.carry(Local.$carried)
            #expect(await request() == ["7", "7", "7"])
        }
    }

    @Test func anUnboundCarriedValueHidesTheSettlersAndIsRestoredAfterwards() {
        conf.carry(Local.$carried)
        let work = Work<Int>()
        let seen = work.promise.map(on: nil) { _ in Local.Values() }
        Local.bind("settler") {
            work.resolver.fulfill(1)
            #expect(Local.carried == "settler")
        }
        #expect(seen.value?.carried == .some(nil))
    }

    @Test func cleanupAndHooksHaveTheAttachersValueNotTheCancellers() {
        let (work, seen) = (Work<Int>(), Recorder<String?>())
        let chain = Local.bind("attacher") {
            work.resolver.onCancel { seen.record(Local.carried) }
            return work.promise.ensure(on: nil) { seen.record(Local.carried) }
        }
        Local.bind("canceller", chain.cancel)
        #expect(seen.elements == ["attacher", "attacher"])
    }

    @Test func aSettledChainKeepsNoCarriedValue() async {
        await #expect(processExitsWith: .success) {
            let (local, work, census) = (TaskLocal<Census.Token?>(wrappedValue: nil), Work<Int>(), Census())
            conf.carry(local)
            let chain = local.withValue(census.token()) { work.promise.map(on: nil) { $0 } }
            #expect(census.live == 1)
            work.resolver.fulfill(1)
            #expect(census.live == 0 && chain.value == 1)
        }
    }

    @Test func theSecondCallerOfAFlightNeverSeesTheFirstOnAnActorOrInATask() async throws {
        let (flights, gate) = (SingleFlight<Int, Int>(), Work<Int>())
        let first = await atPriority(.low) {
            Local.bind("first") { flights.run(0) { Promise { try await gate.promise.async() } } }
        }
        let join = { @Sendable in flights.run(0) { Promise.value(0) } }
        let onActor = await Server().handle(join(), as: "second")
        let onMain = Local.bind("second") { join().map { @MainActor _ in Local.Values() } }
        let inTask = await atPriority(.high) {
            Local.bind("second") { join().asyncMap { _ in (Local.Values(), Task.currentPriority) } }
        }
        gate.resolver.fulfill(1)
        let own = Local.Values(carried: "second", plain: "second")
        #expect(try await onActor.async() == Local.Values(carried: "second", plain: nil))
        #expect(try await onMain.async() == Local.Values(carried: "second", plain: nil))
        #expect(try await inTask.async() == (own, .high))
        #expect(try await first.async() == 1)
    }

    @Test func anActorsHandlerSeesItsOwnCallersCarriedValuesAndNoOthers() async throws {
        let own = Local.Values(carried: "own", plain: nil)
        #expect(try await Server().handle(.value(1), as: "own").async() == own)
        #expect(try await Server().handle(Promise { () async in 1 }, as: "own").async() == own)
    }

    @Test(arguments: [TaskPriority.low, .medium, .high])
    func anAsyncBodyInheritsAsATaskDoes(priority: TaskPriority) async throws {
        typealias Seen = (Local.Values, TaskPriority)
        let work = Work<Void>()
        let bodies: [Promise<Seen>] = await atPriority(priority) {
            Local.bind("own") {
                [
                    Promise(operation: { (Local.Values(), Task.currentPriority) }),
                    Promise(operation: { @MainActor in (Local.Values(), Task.currentPriority) }),
                    work.promise.asyncMap { (Local.Values(), Task.currentPriority) },
                    work.promise.asyncMap { @MainActor in (Local.Values(), Task.currentPriority) },
                ]
            }
        }
        await atPriority(priority == .high ? .low : .high) { Local.bind("settler") { work.resolver.fulfill(()) } }
        for seen in try await when(fulfilled: bodies).async() {
            #expect(seen == (Local.Values(carried: "own", plain: "own"), priority))
        }
    }

    @available(macOS 15, *)
    @Test func aVirtualTimerCarriesTheAttachersValue() async {
        await withVirtualTime { clock in
            let seen = Local.bind("attacher") { after(.seconds(1)).then { after(.seconds(1)) }.map { Local.carried } }
            await Local.$carried.withValue("advancer") { await clock.advance(by: .seconds(2)) }
            #expect(seen.value == "attacher")
        }
    }

    // MARK: The limits that the manual states

    @MainActor @Test func aHandlerOnTheSettlersStackSeesTheSettlersValuesOfWhatIsNotCarried() {
        let work = Work<Int>()
        let inline = Local.bind("attacher") { work.promise.map(on: nil) { _ in Local.Values() } }
        let onMain = withDefaultDispatcher(nil) { Local.bind("attacher") { work.promise.map { _ in Local.Values() } } }
        Local.bind("settler") { work.resolver.fulfill(1) }
        let mixed = Local.Values(carried: "attacher", plain: "settler")
        #expect(inline.value == mixed && onMain.value == mixed)
    }

    @Test func aHandlerWaitsForTheStartOfALowPriorityBodyAheadOfIt() async {
        let (server, order) = (Server(), Recorder<String>())
        await atPriority(.background) { await server.enqueue(order) }
        #expect(await order.elements(awaiting: 2) == ["body", "handler"])
    }
}
