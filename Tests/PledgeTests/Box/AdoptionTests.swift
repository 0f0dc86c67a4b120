import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous) struct AdoptionTests {
    let manual = ManualDispatcher()

    /// A promise that adopts whatever is in `slot` when its turn on the dispatcher comes.
    func adopter(of slot: Locked<Promise<Int>?>) -> Promise<Int> {
        Promise().then(on: manual) { slot.withLock { $0! } }
    }

    /// A poll of `rounds` rounds that ends by adopting `last`. `pass` sees each round's promise.
    func poll(
        _ rounds: Int, endingIn last: Promise<Int>,
        pass: @escaping @Sendable (Int, Promise<Int>) -> Promise<Int> = { $1 }
    ) -> Promise<Int> {
        rounds == 0 ? last : pass(rounds, Promise().then(on: manual) { poll(rounds - 1, endingIn: last, pass: pass) })
    }

    @Test(arguments: [0, 1, 20]) func aPromiseThatWaitsForItselfIsRejected(linksBetween: Int) {
        let slot = Locked<Promise<Int>?>(nil)
        let promise = adopter(of: slot)
        slot.withLock { $0 = DepthTests.chain(after: promise, length: linksBetween) }
        manual.runAll()
        #expect(promise.promiseError == .returnedSelf)
    }

    @Test func twoPromisesThatAdoptEachOtherAreRejected() {
        let slots = (Locked<Promise<Int>?>(nil), Locked<Promise<Int>?>(nil))
        let (first, second) = (adopter(of: slots.0), adopter(of: slots.1))
        slots.0.withLock { $0 = second }
        slots.1.withLock { $0 = first }
        manual.runAll()
        #expect(first.promiseError == .returnedSelf && second.promiseError == .returnedSelf)
    }

    @Test(arguments: [false, true]) func aConsumerThatHasLeftMakesNoRing(adopterIsCancelled: Bool) {
        let (slot, cleanup) = (Locked<Promise<Int>?>(nil), ManualDispatcher())
        let own = Locked<Promise<Int>?>(nil)
        let promise = Promise().then(on: manual) {
            if adopterIsCancelled { own.withLock { $0 }?.cancel() }
            return slot.withLock { $0! }
        }
        let (leaver, stayer) = (promise.ensure(on: cleanup) {}, promise.branch())
        own.withLock { $0 = promise }
        slot.withLock { $0 = leaver }
        leaver.cancel()
        manual.runAll()
        #expect(promise.isPending)
        cleanup.runAll()
        #expect(promise.endedInCancellation && stayer.endedInCancellation)
    }

    @Test func aRingTooLongToDetectEndsOnCancel() {
        let slot = Locked<Promise<Int>?>(nil)
        let promise = adopter(of: slot)
        let end = DepthTests.chain(after: promise, length: 500)
        slot.withLock { $0 = end }
        manual.runAll()
        end.cancel()
        #expect(promise.endedInCancellation && end.endedInCancellation)
    }

    @Test func aCollapsedPollStillSettlesAndCancels() {
        let (fulfilled, cancelled) = (Work<Int>(), Work<Int>())
        let polls = (poll(10, endingIn: fulfilled.promise), poll(10, endingIn: cancelled.promise))
        manual.runAll()
        fulfilled.resolver.fulfill(1)
        polls.1.cancel()
        #expect(polls.0.value == 1 && polls.1.endedInCancellation && cancelled.stopCount == 1)
    }

    @Test func aRoundThatIsHeldOrObservedKeepsItsResult() {
        let work = Work<Int>()
        let (held, observed) = (Recorder<Promise<Int>>(), Recorder<Int?>())
        let outer = poll(10, endingIn: work.promise) { round, promise in
            if round == 7 { held.record(promise) }
            if round == 3 { promise.pipe { observed.record(try? $0.get()) } }
            return promise
        }
        manual.runAll()
        work.resolver.fulfill(1)
        #expect(outer.value == 1 && held.elements[0].value == 1 && observed.elements == [1])
    }

    @Test func aShieldSurvivesTheCollapse() {
        let work = Work<Int>()
        let outer = poll(10, endingIn: work.promise) { $0 == 5 ? $1.shielded() : $1 }
        manual.runAll()
        outer.cancel()
        #expect(outer.endedInCancellation && work.stopCount == 0)
        work.resolver.fulfill(1)
    }

    @Test func aMarkSurvivesTheCollapse() {
        let work = Work<Int>()
        let slot = Locked<Promise<Int>?>(nil)
        let outer = Promise().then {
            let middle = Promise().then(on: manual) {
                slot.withLock { $0.take() }?.cancel()
                return work.promise
            }
            slot.withLock { $0 = middle }
            return middle
        }
        manual.runAll()
        #expect(outer.endedInCancellation && work.stopCount == 1)
    }

    enum Ring: CaseIterable { case recover, whenResolved, laterLink }

    @Test(arguments: Ring.allCases, [false, true])
    func aCleanupThatWaitsForItsOwnChainEndsWhenThatIsCancelled(ring: Ring, closesFirst: Bool) {
        let (work, own, cleanups) = (Work<Void>(), Recorder<Promise<Void>>(), Recorder<Void>())
        let cleaned = work.promise.ensureThen {
            ring == .whenResolved ? when(resolved: own.elements).asVoid() : own.elements[0].recover { _ in }
        }
        let chain = ring == .laterLink ? cleaned.map {}.ensure {} : cleaned
        own.record(chain)
        chain.catch { _ in }.finally { cleanups.record(()) }
        if closesFirst { work.resolver.fulfill_() }
        chain.cancel()
        #expect(chain.isRejected && cleanups.count == 1)
    }

    private func ringOfCleanups(count: Int) -> [Promise<Void>] {
        let gate = Guarantee<Void>.pending()
        let ring = Recorder<Promise<Void>>()
        for index in 0..<count {
            let member = Promise(gate.guarantee).ensureThen(on: nil) {
                when(resolved: [ring.elements[(index + 1) % count]]).asVoid()
            }
            ring.record(member)
        }
        gate.resolve(())
        #expect(ring.elements.allSatisfy { $0.isPending })
        return ring.elements
    }

    @Test(arguments: [2, 5]) func cleanupsThatWaitForEachOtherEndWhenTheirScopeIsCancelled(count: Int) {
        let scope = CancellationScope()
        let ring = ringOfCleanups(count: count).map { $0.cancelled(with: scope) }
        scope.cancel()
        #expect(ring.allSatisfy { $0.endedInCancellation })
    }

    /// Its search is too long for the cancelling thread.
    @Test(arguments: [1, 2, 200]) func aLongRingOfCleanupsEndsHoweverManyAreCancelled(cancelledCount: Int) async {
        let ended = Recorder<Void>()
        let ring = ringOfCleanups(count: 200).map { $0.onEnded { ended.record(()) } }
        for member in ring.prefix(cancelledCount) { member.cancel() }
        await ended.elements(awaiting: ring.count)
        #expect(ring[0].endedInCancellation && ring.allSatisfy { !$0.isPending })
    }

    /// A guarantee that `promise` has settled, by way of `padding` steps.
    private static func follow(_ promise: Promise<Void>, padding: Int) -> Guarantee<Void> {
        (0..<padding).reduce(promise.recover(on: nil) { _ in }) { chain, _ in chain.map(on: nil) {} }
    }

    @available(macOS 15, *)
    @Test(arguments: [0, 40], [false, true])
    func aRingOfACleanupAndAnAwaitEndsWhenBothAreCancelled(padding: Int, awaitFirst: Bool) async {
        await withVirtualTime { clock in
            let gate = Guarantee<Void>.pending()
            let bodies = Recorder<Promise<Void>>()
            let cleaned = Promise(gate.guarantee).ensureThen { Self.follow(bodies.elements[0], padding: padding) }
            let body = Promise(operation: { try await cleaned.async() })
            bodies.record(body)
            await clock.advance(by: .zero)
            gate.resolve(())
            await clock.advance(by: .zero)
            let ring = awaitFirst ? [body, cleaned] : [cleaned, body]
            #expect(ring.allSatisfy { $0.isPending })
            let ended = Recorder<Void>()
            for member in ring { member.onEnded { ended.record(()) }.cancel() }
            await clock.advance(by: .zero)
            #expect(ended.count == 2)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func virtualTimeWaitsForALongRingOfCleanupsToEnd(isBuiltInside: Bool) async {
        @Sendable func makeRing() -> Promise<Void> {
            let gate = Guarantee<Void>.pending()
            let ring = Recorder<Promise<Void>>()
            ring.record(Promise(gate.guarantee).ensureThen(on: nil) { Self.follow(ring.elements[0], padding: 2_000) })
            gate.resolve(())
            return ring.elements[0]
        }
        let outside = isBuiltInside ? nil : makeRing()
        await withVirtualTime { clock in
            let member = outside ?? makeRing()
            // Only one of the ring and its canceller knows of the clock.
            if isBuiltInside { await Task.detached { member.cancel() }.value } else { member.cancel() }
            await clock.advance(by: .zero)
            #expect(member.endedInCancellation)
        }
    }

    @Test(arguments: [false, true]) func aHandlerThatWaitsForAGuaranteeOfItsOwnChainEndsWhenThatIsCancelled(
        recovers: Bool
    ) {
        let (work, own) = (Work<Void>(), Recorder<Promise<Void>>())
        let ring: @Sendable () -> Promise<Void> = { when(resolved: own.elements).asVoid().asPromise() }
        let chain = recovers ? work.promise.recover { _ in ring() } : work.promise.then(ring)
        own.record(chain)
        if recovers { work.resolver.reject(TestError()) } else { work.resolver.fulfill_() }
        chain.cancel()
        #expect(chain.error != nil)
    }
}
