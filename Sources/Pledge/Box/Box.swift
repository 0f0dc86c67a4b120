import Dispatch
import Synchronization

/// The part of a sealed box that does not depend on its value's type: its state, and the links that wait for it.
///
/// Three things guard a box:
/// - A **barrier queue** guards the handler list. Most boxes only ever have one link, which has a slot of its own.
/// - A **lock** guards `state`. It may be taken under the barrier, never the other way round.
/// - The outcome is written once, before `isSealed` is set, and is then read freely.
///
/// These invariants hold:
/// 1. The first seal wins.
/// 2. Links fire in the order they were attached. The thread that seals a box drains it, and links that arrive
///    meanwhile queue up for that thread.
/// 3. Nothing foreign happens under the barrier or the lock: no handler, no second box, and no last release.
/// 4. No method fires a link from a link. They return the next one to a `Drain`, so the stack stays flat.
/// 5. A sealed box keeps its outcome and nothing else, and a link that leaves is removed in O(1).
///
/// A pending box and the link that feeds it hold each other. Sealing breaks that cycle, and every box is sealed in the
/// end: by its resolver, by the resolver's `deinit`, by cancellation, or by being discarded.
class AnyBox: @unchecked Sendable {  // Sound: see the guards above.
    final let state: Lock<BoxState>
    final let origin: Origin
    private var list: HandlerList = HandlerList()
    private let sealed: Atomic<Bool> = Atomic(false)
    private let marked: Atomic<Bool> = Atomic(false)

    init(origin: Origin, upstream: Upstream) {
        self.origin = origin
        state = Lock(BoxState(upstream: upstream))
    }

    final var isSealed: Bool { sealed.load(ordering: .acquiring) }

    /// Whether the box was cancelled while pending. A marked box can be sealed only with cancellation.
    final var isMarked: Bool { marked.load(ordering: .acquiring) }

    /// Sets the mark. The `inout` state shows that the caller holds the lock.
    final func setMark(_: inout BoxState) {
        marked.store(true, ordering: .releasing)
    }

    private func withList<Output>(_ body: (inout HandlerList) -> Output) -> Output {
        BarrierQueues.queue(for: ObjectIdentifier(self)).sync(flags: .barrier) { body(&list) }
    }

    // MARK: Links

    /// Adds `link`, or fires it if the box is drained. The caller keeps the box's promise alive meanwhile.
    final func attach(_ link: Link) {
        if !enqueue(link) { Drain.run(.fire(link)) }
    }

    /// Adds `link` and returns true, or returns false if the box is drained and the caller must fire it.
    final func enqueue(_ link: Link) -> Bool {
        var isLate = false
        let admission = state.withLock { state in
            if link.hasClaim { swap(&isLate, &state.warnsLateConsumer) }
            return state.admit(link)
        }
        if isLate { conf.logHandler(.lateConsumer(file: "\(origin.file)", line: origin.line)) }
        guard admission == .needsList else { return admission == .inSlot }
        return withList { list in
            // A drain that sees `usesList` enters the barrier after this, and finds the link.
            let isOpen = state.withLock { state in
                state.usesList = state.phase != .drained
                return state.usesList
            }
            if isOpen { list.append(link) }
            return isOpen
        }
    }

    /// Removes `link` and returns true, or returns false if it is gone or the seal has come first and will fire it.
    final func remove(_ link: Link) -> Bool {
        let wasInSlot = state.withLock { state in
            state.phase == .pending && state.slot === link && state.slot.take() != nil
        }
        return wasInSlot || withList { list in state.withLock { $0.phase == .pending } && list.remove(link) }
    }

    /// Takes the oldest waiting links, or ends the drain if there are none. Only the draining thread calls this.
    final func takeLinks() -> Link? {
        links(for: state.withLock { $0.nextTurn() })
    }

    private func links(for turn: BoxState.Turn) -> Link? {
        switch turn {
        case .link(let link):
            return link
        case .list:
            let first = withList { list in
                state.withLock { $0.usesList = false }
                return list.removeAll()
            }
            return first ?? takeLinks()
        case .done:
            return nil
        }
    }

    // MARK: Sealing

    /// Seals the box, unless it is sealed already. `store` writes the outcome, under the lock.
    ///
    /// - Returns: The first link to fire, which the caller must pass on to a `Drain`.
    final func seal(store: (borrowing BoxState) -> Void) -> Link? {
        var upstream = Upstream.work
        let turn = state.withLock { state -> BoxState.Turn in
            guard state.phase == .pending else { return .done }
            store(state)
            sealed.store(true, ordering: .releasing)
            state.phase = .draining
            upstream = state.replaceUpstream(with: .work)
            return state.nextTurn()
        }
        return withExtendedLifetime(upstream) { links(for: turn) }
    }

    /// Seals the box with no outcome, because it can never settle and nobody can reach it. Its links fire only to
    /// discard the boxes after it.
    final func discard() -> Link? {
        seal { _ in }
    }

    /// Seals the box with a failure.
    func reject(_ rejection: Rejection) -> Link? { nil }

    /// The outcome without its value, or `nil` if the box is pending or discarded.
    var verdict: Outcome<Void>? { nil }
}

/// A box that is sealed once, with a value or a rejection.
final class Box<Value: Sendable>: AnyBox, @unchecked Sendable {  // Sound: `stored` is written once, before the seal.
    private var stored: Outcome<Value>?

    /// The outcome, or `nil` if the box is pending or discarded.
    var outcome: Outcome<Value>? { isSealed ? stored : nil }

    override var verdict: Outcome<Void>? { outcome?.map { _ in } }

    /// Seals the box with `outcome`, or with cancellation if it is marked.
    ///
    /// - Returns: The first link to fire, which the caller must pass on to a `Drain`.
    func seal(_ outcome: Outcome<Value>) -> Link? {
        var isUnwanted = true
        let first = seal { state in
            stored = isMarked ? .failure(.cancellation) : outcome
            isUnwanted = isMarked || (state.wasLeft && state.claims == 0)
        }
        if isUnwanted { outcome.rejection?.excuse() }
        return first
    }

    override func reject(_ rejection: Rejection) -> Link? {
        seal(.failure(rejection))
    }
}
