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

    /// Such a ring is never freed, so it gets a process of its own.
    @Test func aRingTooLongToDetectWaitsWhereItsTraceSaysAndItsConsumerCanLeave() async {
        await #expect(processExitsWith: .success) { AdoptionTests().makeALongRing() }
    }

    private func makeALongRing() {
        let slot = Locked<Promise<Int>?>(nil)
        let promise = adopter(of: slot)
        let end = DepthTests.chain(after: promise, length: 500)
        slot.withLock { $0 = end }
        manual.runAll()
        let consumer = end.branch()
        #expect(consumer.trace.kinds.last == "ring")
        consumer.cancel()
        #expect(consumer.endedInCancellation && end.isPending)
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
