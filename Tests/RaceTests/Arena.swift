/// One round of a race between any two of a set of actions: what a thread can do, and what must be true afterwards.
protocol Arena: Sendable {
    associatedtype Action: Equatable, Sendable

    /// Every closure and value of the round must hold a token of `stage`.
    init(stage: Stage)

    func perform(_ action: Action)

    /// Winds the round up, and returns whether all went as it may.
    func isSound(after actions: [Action]) -> Bool
}

extension Arena {
    static func race(_ pair: [Action]) async throws {
        try await contest { stage in
            let arena = Self(stage: stage)
            return Round({ arena.perform(pair[0]) }, { arena.perform(pair[1]) }) {
                try require(arena.isSound(after: pair), "round \(stage.number) went wrong")
            }
        }
    }
}

extension CaseIterable {
    /// Each pair of cases, and each case with itself.
    static var pairs: [[Self]] {
        allCases.indices.flatMap { first in allCases[first...].map { [allCases[first], $0] } }
    }
}
