import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// Steps without `on:` that become ready one after another share a turn of their executor.
@Suite(.strict) struct TurnTests {
    let events = Recorder<String>()
    let manual = ManualDispatcher()

    /// How many blocks the default dispatcher runs for the chain that `build` makes.
    private func turns<T>(_ build: () -> Promise<T>) -> Int {
        let chain = withDefaultDispatcher(manual, build)
        var count = 0
        while manual.runNext() { count += 1 }
        #expect(chain.result != nil)
        return count
    }

    /// In a process of its own, since another test's async body in the main actor's lane would let the block pass.
    @Test func aResultAndItsEnsureRunBeforeAnyOtherBlockOfTheMainQueue() async {
        await #expect(processExitsWith: .success) { await TurnTests().putABlockBetweenTwoResults() }
    }

    @MainActor private func putABlockBetweenTwoResults() async {
        let (first, second) = (Work<Int>(), Work<Int>())
        let chains = [("a", first), ("b", second)].map { name, work in
            work.promise.then { Promise.value($0) }
                .done { _ in events.record("\(name) done") }
                .ensure { events.record("\(name) ensure") }
                .cauterize()
        }
        first.resolver.fulfill(1)
        DispatchQueue.main.async { events.record("block") }
        second.resolver.fulfill(2)
        #expect(events.elements.isEmpty)
        for chain in chains { await chain.async() }
        #expect(events.elements == ["a done", "a ensure", "block", "b done", "b ensure"])
    }

    @Test func theMainActorAndTheMainQueueAsTheDefaultShareATurn() async {
        await expectOneTurnOfTheMainActorAndTheDefault()
    }

    @Test func theMainQueueSharesTheTurnWhenAScopeMakesItTheDefault() async {
        await withDefaultDispatcher(.main) { await expectOneTurnOfTheMainActorAndTheDefault() }
    }

    @Test func theMainQueueSharesTheTurnWhenItIsSetAsTheDefault() async {
        await #expect(processExitsWith: .success) {
            conf.Q = (DispatchQueue.main, DispatchQueue.main)
            await TurnTests().expectOneTurnOfTheMainActorAndTheDefault()
            conf.Q.map = DispatchQueue.main
            conf.Q.return = DispatchQueue.main
            await TurnTests().expectOneTurnOfTheMainActorAndTheDefault()
        }
    }

    private func expectOneTurnOfTheMainActorAndTheDefault() async {
        let work = Work<Void>()
        work.promise
            .done { @MainActor in DispatchQueue.main.async { events.record("block") } }
            .map { events.record("map") }
            .done { events.record("return") }
            .done { @MainActor in events.record("actor") }
            .cauterize()
        work.resolver.fulfill_()
        #expect(await events.elements(awaiting: 4) == ["map", "return", "actor", "block"])
    }

    private actor Counter {
        var count = 0

        /// Gives the count as another caller finds it, who calls during the first of ten steps.
        func interrupted() async throws -> Int {
            let caller = Promise().map { Task { self.count } }
            let end = (0..<10).reduce(caller) { chain, _ in chain.get { _ in self.count += 1 } }
            return try await end.async().value
        }
    }

    @Test func nobodyEntersAnActorBetweenTheStepsOfATurn() async throws {
        #expect(try await Counter().interrupted() == 10)
    }

    @Test(arguments: Passage.all) func everyOperatorKeepsToTheTurn(passage: Passage) {
        // The first step opens the turn, and the operator is built inside it. A timer's step comes in another.
        let build = { Promise().then { passage.apply(Promise.value(1)).map { $0 } }.map { $0 } }
        guard passage.description != "delay" else { return }
        #expect(turns(build) == 1)
    }

    @Test func aStepWithOnIsABlockOfItsOwn() {
        #expect(turns { Promise().map {}.map(on: manual) {}.map(on: manual) {}.map {}.map {} } == 4)
    }

    @Test func aLongChainGoesToTheBackAfterItsBudget() {
        #expect(turns { (0..<1_000).reduce(Promise()) { chain, _ in chain.map {} } } == 8)
    }

    @MainActor @Test func anEndlessChainStarvesNobody() async {
        @MainActor func spin() -> Promise<Void> { Promise().then { spin() } }
        let chain = spin()
        DispatchQueue.main.async { chain.cancel() }
        await #expect(throws: CancellationError.self) { try await chain.async() }
    }

    @Test func aHandlerThatJoinsATurnRunsOnlyAfterTheRunningOneHasReturned() {
        let work = Work<Void>()
        let count = turns {
            work.promise.done { events.record("settled") }.cauterize()
            return Promise().done {
                work.resolver.fulfill_()
                events.record("returned")
            }
        }
        #expect(count == 1 && events.elements == ["returned", "settled"])
    }

    @Test func cancellationIsCheckedBeforeEachHandlerOfATurn() {
        let end = Locked<Promise<Void>?>(nil)
        let count = turns {
            let chain = Promise().done { end.withLock { $0 }?.cancel() }
                .done { events.record("done") }
                .ensure { events.record("ensure") }
            end.withLock { $0 = chain }
            return chain
        }
        #expect(count == 1 && events.elements == ["ensure"])
    }

    @MainActor @Test func aHandlerNeverPassesAnEarlierOneOfItsPromise() async {
        let shared = Guarantee.value(())
        Guarantee().done { shared.done { events.record("fourth") } }
        shared.done { events.record("first") }
        shared.done(on: .main) { events.record("second") }
        _ = shared.asyncMap { events.record("third") }
        #expect(await events.elements(awaiting: 4) == ["first", "second", "third", "fourth"])
    }

    @MainActor @Test(arguments: [false, true], [false, true])
    func handlersOnTheMainQueueKeepTheirPlaceAmongAsyncBodies(isSettled: Bool, hasFlags: Bool) async {
        let flags: DispatchWorkItemFlags? = hasFlags ? .barrier : nil
        let (shared, resolve) = Guarantee<Void>.pending()
        if isSettled { resolve(()) }
        shared.done(on: .main, flags: flags) { events.record("first") }
        _ = shared.asyncMap { events.record("second") }
        _ = shared.asyncMap { events.record("third") }
        shared.done(on: DispatchQueue.main, flags: flags) { events.record("fourth") }
        if !isSettled { resolve(()) }
        #expect(await events.elements(awaiting: 4) == ["first", "second", "third", "fourth"])
    }

    @MainActor @Test func aJobNeverPassesAnEarlierOneOfItsQueue() async {
        let queue = PromiseQueue(concurrently: 2)
        Guarantee().done { queue.run { Guarantee.value(events.record("second")) }.cauterize() }
        queue.run { Guarantee.value(events.record("first")) }.cauterize()
        #expect(await events.elements(awaiting: 2) == ["first", "second"])
    }

    @Test func aHandlerThatWaitsHandsItsTurnBack() async throws {
        let chain = withDefaultDispatcher(.global()) { Promise().map { try Promise.value(1).map { $0 + 1 }.wait() } }
        #expect(try await chain.async() == 2)
    }

    @available(macOS 15, *)
    @MainActor @Test func virtualTimeStandsStillThroughATurn() async {
        await withVirtualTime { clock in
            let steps = (0..<300).reduce(after(.seconds(1))) { chain, _ in chain.map {} }
            let chain = steps.then { after(.seconds(1)) }.timeout(.milliseconds(2_500))
            await clock.advance(by: .seconds(3))
            #expect(chain.isFulfilled)
        }
    }
}
