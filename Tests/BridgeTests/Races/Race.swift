import Foundation
import Pledge
import Synchronization
import TestSupport

/// One round of a race: what a thread can do to it, and what must be true afterwards.
protocol Arena: Sendable {
    associatedtype Action: CaseIterable, Equatable, Sendable

    /// Every closure and value of the round must hold a token of `census`.
    init(census: Census)

    func perform(_ action: Action)

    /// Winds the round up, and returns whether all went as it may.
    func isSound(after actions: [Action]) -> Bool
}

extension Arena {
    /// Each pair of actions, and each action with itself.
    static var pairs: [[Action]] {
        let all = Array(Action.allCases)
        return all.indices.flatMap { first in all[first...].map { [all[first], $0] } }
    }

    /// Races the pair on two threads, and returns the number of rounds that went wrong, once all are freed.
    static func faults(racing pair: [Action]) async throws -> Int {
        let rounds = ProcessInfo.processInfo.environment["PLEDGE_STRESS_ROUNDS"].flatMap { Int($0) } ?? 200
        let (census, line, current) = (Census(), StartingLine(), Locked<Self?>(nil))
        async let rival: Void = onSmallStack {
            for round in 0..<rounds {
                line.meet(2 * round + 1)
                current.withLock { $0 }?.perform(pair[1])
                line.meet(2 * round + 2)
            }
        }
        let faults = try await onSmallStack {
            (0..<rounds).count { round in
                let arena = Self(census: census)
                current.withLock { $0 = arena }
                line.meet(2 * round + 1)
                // A varying head start, so that the two meet at every point.
                for _ in 0..<round % 16 { _ = current.withLock { $0 } }
                arena.perform(pair[0])
                line.meet(2 * round + 2)
                _ = current.withLock { $0.take() }
                return !arena.isSound(after: pair)
            }
        }
        try await rival
        await census.untilEmpty()
        return faults
    }
}

/// Lets two threads go at the same moment. It spins briefly, then sleeps, so that it also works on a busy machine.
private final class StartingLine: Sendable {
    private let arrivals = Atomic(0)
    private let wakeUp = NSCondition()

    func meet(_ meeting: Int) {
        if arrivals.add(1, ordering: .acquiringAndReleasing).newValue == 2 * meeting {
            return wakeUp.withLock { wakeUp.broadcast() }
        }
        var hasMet: Bool { arrivals.load(ordering: .acquiring) >= 2 * meeting }
        for _ in 0..<500 where hasMet { return }
        wakeUp.withLock {
            while !hasMet { wakeUp.wait() }
        }
    }
}
