import Dispatch
import Synchronization

/// The part of a sealed box that does not depend on its value's type: its state, and the links that wait for it.
///
/// Three things guard a box:
/// - A **barrier queue** guards the handler list. Most boxes only ever have one link, which has a slot of its own.
/// - A **lock** guards `state`. It may be taken under the barrier, never the other way round.
/// - The outcome is written once, before `status` says so, and is then read freely.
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
@usableFromInline
class AnyBox: @unchecked Sendable {  // Sound: see the guards above.
    /// What any thread may read without the lock. It is written under the lock.
    private enum Status: UInt8, AtomicRepresentable {
        case pending, marked, fulfilled, rejected, cancelled, discarded
    }

    @exclusivity(unchecked) private var state: BoxState
    private let lock: Lock<Void> = Lock(())
    private let status: Atomic<Status> = Atomic(.pending)
    private var list: HandlerList = HandlerList()
    @exclusivity(unchecked) private var storedRejection: Rejection?
    @usableFromInline final let origin: Origin

    @usableFromInline
    init(origin: Origin, upstream: Upstream) {
        self.origin = origin
        state = BoxState(upstream: upstream)
    }

    private var current: Status { status.load(ordering: .acquiring) }

    @usableFromInline final var isSealed: Bool { current.rawValue >= Status.fulfilled.rawValue }

    @usableFromInline final var isFulfilled: Bool { current == .fulfilled }

    /// Whether the box is fulfilled and all its links have fired, so that a new one would fire at once.
    @usableFromInline final var isDrainedWithValue: Bool { isFulfilled && withState { $0.phase == .drained } }

    final var isDiscarded: Bool { current == .discarded }

    /// Whether the box was cancelled while pending. A marked box can be sealed only with cancellation.
    final var isMarked: Bool {
        let status = current
        return status == .marked || status == .cancelled
    }

    /// The rejection that the box is sealed with, if any.
    final var rejection: Rejection? { isSealed ? storedRejection : nil }

    /// The outcome without its value, or `nil` if the box is pending or discarded.
    @usableFromInline final var verdict: Outcome<Void>? {
        switch current {
        case .fulfilled: .success(())
        case .rejected, .cancelled: storedRejection.map(Outcome.failure)
        case .pending, .marked, .discarded: nil
        }
    }

    /// Sets the mark on a pending box. The `inout` state shows that the caller holds the lock.
    final func setMark(_: inout BoxState) {
        status.store(.marked, ordering: .releasing)
    }

    @inline(__always)
    final func withState<Output>(_ body: (inout BoxState) -> Output) -> Output {
        lock.withLock { _ in body(&state) }
    }

    private func withList<Output>(_ body: (inout HandlerList) -> Output) -> Output {
        BarrierQueues.queue(for: ObjectIdentifier(self)).sync(flags: .barrier) { body(&list) }
    }

    // MARK: Links

    /// Adds `link`, or fires it if the box is drained. The caller keeps the box's promise alive meanwhile.
    ///
    /// The link becomes the upstream of `target`, a new box that needs no lock as nobody else has it yet.
    final func attach(_ link: Link, feeding target: AnyBox? = nil) {
        target?.state.upstream = .link(link)
        if !enqueue(link) { Drain.run(.fire(link)) }
    }

    /// Adds `link` and returns true, or returns false if the box is drained and the caller must fire it.
    final func enqueue(_ link: Link) -> Bool {
        var isLate = false
        let admission = withState { state in
            if link.hasClaim { swap(&isLate, &state.warnsLateConsumer) }
            return state.admit(link)
        }
        if isLate { conf.logHandler(.lateConsumer(file: origin.file, line: origin.line)) }
        guard admission == .needsList else { return admission == .inSlot }
        return withList { list in
            // A drain that sees `usesList` enters the barrier after this, and finds the link.
            let isOpen = withState { state in
                state.usesList = state.phase != .drained
                return state.usesList
            }
            if isOpen { list.append(link) }
            return isOpen
        }
    }

    /// Removes `link` and returns true, or returns false if it is gone or the seal has come first and will fire it.
    final func remove(_ link: Link) -> Bool {
        let wasInSlot = withState { state in
            state.phase == .pending && state.slot === link && state.slot.take() != nil
        }
        return wasInSlot || withList { list in withState { $0.phase == .pending } && list.remove(link) }
    }

    /// Takes the oldest waiting links, or ends the drain if there are none. Only the draining thread calls this.
    final func takeLinks() -> Link? {
        links(for: withState { $0.nextTurn() })
    }

    @inline(__always)
    private func links(for turn: consuming BoxState.Turn) -> Link? {
        switch consume turn {
        case .link(let link):
            return link
        case .list:
            return takeList() ?? takeLinks()
        case .done:
            return nil
        }
    }

    private func takeList() -> Link? {
        withList { list in
            withState { $0.usesList = false }
            return list.removeAll()
        }
    }

    // MARK: Sealing
    //
    // Each of these returns the first link to fire, which the caller must pass on to a `Drain`.

    /// Seals the box with the value that `storeValue` writes.
    @usableFromInline
    final func fulfill(_ storeValue: () -> Void) -> Link? {
        seal(as: .fulfilled) { _ in storeValue() }
    }

    /// Seals the box with the value of `other`. `Box`, which has the values, provides this.
    func fulfill(withValueOf other: AnyBox) -> Link? { nil }

    /// Seals the box with `rejection`, which is not reported if it comes too late or every consumer has left.
    @usableFromInline
    final func reject(_ rejection: Rejection) -> Link? {
        var isWanted = false
        defer { if !isWanted { rejection.excuse() } }
        return seal(as: .rejected) { state in
            storedRejection = rejection
            isWanted = !state.wasLeft || state.claims > 0
        }
    }

    /// Seals the box with no outcome, because it can never settle and nobody can reach it. Its links fire only to
    /// discard the boxes after it.
    final func discard() -> Link? {
        seal(as: .discarded) { _ in }
    }

    /// Seals a pending box, calling `store` under the lock. A marked box is sealed with cancellation instead.
    @inline(__always)
    private func seal(as ending: Status, store: (borrowing BoxState) -> Void) -> Link? {
        var upstream = Upstream.work
        let turn = withState { state -> BoxState.Turn in
            guard state.phase == .pending else { return .done }
            let isCancelled = isMarked && ending != .discarded
            if isCancelled { storedRejection = .cancellation } else { store(state) }
            status.store(isCancelled ? .cancelled : ending, ordering: .releasing)
            state.phase = .draining
            upstream = state.replaceUpstream(with: .work)
            return state.nextTurn()
        }
        let first = links(for: turn)
        withExtendedLifetime(upstream) {}
        return first
    }
}
