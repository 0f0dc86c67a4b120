/// The junction behind `when`, `race` and `timeout`.
///
/// A join ends when an input is decisive, or when all have settled.
final class Join: Junction, @unchecked Sendable {  // Sound: the lock guards the state.
    private struct State {
        var links: [Link] = []
        var unsettled: Int
        var isAttaching: Bool = true
        var isClosed: Bool = false
        var hasDiscardedInput: Bool = false
        var decider: AnyBox?

        /// Closes the join if it has ended, and returns its links. Only one caller ever gets them.
        mutating func closeIfEnded() -> [Link]? {
            isAttaching || (decider == nil && unsettled > 0) ? nil : close()
        }

        mutating func close() -> [Link]? {
            if isClosed { return nil }
            isClosed = true
            defer { links = [] }
            return links
        }
    }

    private final class Input: Link, @unchecked Sendable {  // Sound: adds only a constant.
        private let join: Join

        init(source: AnyBox, join: Join) {
            self.join = join
            super.init(source: source)
        }

        override func fire() -> Link? { join.receive(source) }
    }

    private let state: Lock<State>
    private let target: AnyBox
    private let cancelsLosers: Bool
    private let isDecisive: @Sendable (Outcome<Void>) -> Bool
    private let sealTarget: @Sendable (_ decider: AnyBox?) -> Link?

    /// Makes a join that seals `target` through `sealTarget`, given the decisive input or `nil` if none was.
    init(
        target: AnyBox, count: Int, cancelsLosers: Bool, isDecisive: @escaping @Sendable (Outcome<Void>) -> Bool,
        sealTarget: @escaping @Sendable (_ decider: AnyBox?) -> Link?
    ) {
        state = Lock(State(unsettled: count))
        self.target = target
        self.cancelsLosers = cancelsLosers
        self.isDecisive = isDecisive
        self.sealTarget = sealTarget
    }

    /// Claims every input. The join does not end before it has them all, so that each loser is left exactly once.
    func start(with inputs: [AnyBox]) {
        target.withState { $0.upstream = .junction(self) }
        let links = inputs.map { source -> Link in
            let link = Input(source: source, join: self)
            if !source.enqueue(link) { _ = link.fire() }
            return link
        }
        Drain.run(
            from: update { state in
                state.links = links
                state.isAttaching = false
            })
    }

    override func close() -> [Link] {
        state.withLock { $0.close() } ?? []
    }

    /// A join that may still cancel its losers keeps them all.
    override var releasableLinks: [Link] { cancelsLosers ? [] : state.withLock { $0.links } }

    private func receive(_ input: AnyBox) -> Link? {
        let verdict = input.verdict
        // Losers are not reports. A failure that the join passes on is renewed.
        verdict?.rejection?.excuse()
        let decides = verdict.map(isDecisive) ?? false
        return update { state in
            state.unsettled -= 1
            if verdict == nil { state.hasDiscardedInput = true }
            if decides, state.decider == nil { state.decider = input }
        }
    }

    private func update(_ change: (inout State) -> Void) -> Link? {
        let ending = state.withLock { state in
            change(&state)
            return state.closeIfEnded().map { (links: $0, decider: state.decider, isStuck: state.hasDiscardedInput) }
        }
        guard let ending else { return nil }
        guard let decider = ending.decider else { return ending.isStuck ? target.discard() : sealTarget(nil) }
        let first = sealTarget(decider)
        // A walk that marked the target just now found the join closed, and left the losers to this thread.
        CancellationWalk.leave(ending.links, cancelling: cancelsLosers || target.isMarked)
        return first
    }
}
