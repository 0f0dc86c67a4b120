import Foundation
import Pledge
import TestSupport
import Testing

/// Notes whether it is freed inside a call that must free nothing, as it may run under a lock or a barrier.
private final class Witness: Sendable {
    @TaskLocal static var isForbidden = false
    private let sightings: Watched<[Bool]>

    init(_ sightings: Watched<[Bool]>) {
        self.sightings = sightings
    }

    deinit {
        sightings.append(Witness.isForbidden)
    }
}

/// Has another thread finish the work before `dispatch` returns, as when the caller loses its core there.
private final class OvertakingDispatcher: Dispatcher {
    func dispatch(_ work: @escaping @Sendable () -> Void) {
        let isDone = Watched(false)
        Thread.detachNewThread {
            work()
            isDone.update { $0 = true }
        }
        _ = try? isDone.wait("the work to end") { $0 }
    }
}

extension Races {
    struct ReleaseRaceTests {
        enum Holder: CaseIterable { case hook, handler, jobs }

        @Test(arguments: Holder.allCases)
        func cancellingOnADispatcherFreesNothingThoughThatOvertakesIt(holder: Holder) async throws {
            try await onSmallStack {
                let (work, sightings) = (Work<Int>(), Watched<[Bool]>([]))
                let cancel: ((any Dispatcher)?) -> Void
                switch holder {
                case .hook:
                    work.resolver.onCancel { [witness = Witness(sightings)] in withExtendedLifetime(witness) {} }
                    cancel = work.promise.cancel(on:)
                case .handler:
                    cancel =
                        work.promise.ensure(on: nil) { [witness = Witness(sightings)] in
                            withExtendedLifetime(witness) {}
                        }.cancel(on:)
                case .jobs:
                    cancel =
                        when(fulfilled: [0], concurrently: 1, on: nil) { [witness = Witness(sightings)] _ in
                            withExtendedLifetime(witness) { work.promise }
                        }.cancel(on:)
                }
                Witness.$isForbidden.withValue(true) { cancel(OvertakingDispatcher()) }
                try require(sightings.only(), isAmong: false)
            }
        }

        @Test func cancellingOnADispatcherFreesNothingThoughTheChainSettlesMeanwhile() async throws {
            try await contest { stage in
                let (work, sightings, dispatcher) = (Work<Token>(), Watched<[Bool]>([]), ManualDispatcher())
                let chain = (0..<8).reduce(work.promise) { chain, _ in
                    chain.ensure(on: nil) { [witness = Witness(sightings)] in withExtendedLifetime(witness) {} }
                }
                return Round(
                    { work.resolver.fulfill(stage.token()) },
                    { Witness.$isForbidden.withValue(true) { chain.cancel(on: dispatcher) } }
                ) {
                    dispatcher.runAll()
                    try require(sightings.value, isAmong: Array(repeating: false, count: 8))
                }
            }
        }

        @Test func cancellingOnADispatcherFreesNothingThoughItsCleanupEndsMeanwhile() async throws {
            try await contest { _ in
                let (cleanup, sightings) = (Guarantee<Void>.pending(), Watched<[Bool]>([]))
                let (chain, dispatcher) = (Promise().ensureThen(on: nil) { cleanup.guarantee }, ManualDispatcher())
                for _ in 0..<8 {
                    chain.onSettled { [witness = Witness(sightings)] _ in withExtendedLifetime(witness) {} }
                }
                return Round(
                    { cleanup.resolve(()) },
                    { Witness.$isForbidden.withValue(true) { chain.cancel(on: dispatcher) } }
                ) {
                    dispatcher.runAll()
                    try require(sightings.value, isAmong: Array(repeating: false, count: 8))
                }
            }
        }
    }
}
