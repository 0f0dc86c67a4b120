internal import CPledge
import Dispatch

/// The first link of a box that has just been sealed, if it has any. Whoever gets one must hand it on to `Drain`.
@usableFromInline
typealias Delivery = Link?

/// The state machine of a box: all of it that does not depend on the value's type.
///
/// Its state is private, and every transition is a method in this file. A **barrier queue** guards the handler list, and
/// a **lock** guards the rest; the lock may be taken under the barrier, never the other way round. Nothing foreign
/// happens under either: no handler, no second box, and no last release. A transition returns what its caller must do.
///
/// A pending box and the link that feeds it hold each other. Sealing breaks that cycle, and every box is sealed in the
/// end: by its resolver, by the resolver's `deinit`, by cancellation, or by being discarded.
@usableFromInline
package class AnyBox: Lockable, @unchecked Sendable {  // Sound: see the guards above.
    /// Making a queue costs more than the rest of a box, so boxes share them.
    private static let barrierQueues: [DispatchQueue] = (0..<64).map { _ in
        DispatchQueue(label: "pledge.barrier", attributes: .concurrent)
    }

    /// Holds the first link, which then needs no barrier. A link here is older than every link in the list.
    private var slot: Link?
    private var list: Line<Link> = Line()
    private var waitingFor: Upstream = .work
    private var note: Note = .none

    /// What the box's work has cancelled and has yet to stop. It does not change once the box is sealed.
    private var leftBehind: Remainder?

    /// How many links want the outcome. When a cancellation takes the last claim, it marks the box.
    private var claims: Int32 = 0

    /// The ways by which a user can still reach the box: its promise, and each link to a box that can be reached.
    private var holds: Int32 = 1

    /// How many of the box's handlers have been sent to a dispatcher and have not started. No later one may pass them.
    private var handlersAway: Int32 = 0

    /// The thread that is firing the links of the sealed box, or zero. New links queue up for it.
    private var drainer: UInt16 = 0
    private var usesList: Bool = false
    private var hasPromise: Bool = true
    private var shield: Shield = .none
    private var losses: Losses = .none

    /// For traces: whether the handler that will settle this box is waiting for its dispatcher.
    private var isQueued: Bool = false
    @usableFromInline final let origin: Origin

    @usableFromInline
    init(origin: Origin) {
        self.origin = origin
    }

    /// The only way to the handler list.
    private func withList<Output>(_ body: (inout Line<Link>) -> Output) -> Output {
        AnyBox.barrierQueues[ObjectIdentifier(self).hashValue & 63].sync(flags: .barrier) { body(&list) }
    }

    // MARK: Reading

    /// Written under the lock, after all that it vouches for, and read without it.
    @inline(__always) private(set) final var phase: Phase {
        get { Phase(rawValue: published) }
        set { published = newValue.rawValue }
    }

    @usableFromInline package final var isSealed: Bool { phase.isSealed }

    @usableFromInline package final var isFulfilled: Bool { phase == .fulfilled }

    @inline(__always) final var isMarked: Bool { phase.isMarked }

    /// The rejection that the box is sealed with, if any.
    @usableFromInline @inline(__always)
    final var rejection: Rejection? { phase.isRejected ? locked { note.rejection } : nil }

    /// The remainder of a sealed box, until that has stopped too.
    @inline(__always) final var remainder: Remainder? { isSealed && leftBehind?.isSealed == false ? leftBehind : nil }

    /// Whether the box is sealed, and all that its work cancelled has stopped.
    @usableFromInline package final var hasEnded: Bool { isSealed && remainder == nil }

    /// Whether the box is past being wanted: sealed, marked, or a guarantee that would be marked if its work could stop.
    final var isWindingDown: Bool { locked { phase != .open || (losses == .all && !hasPromise) } }

    /// False if the box is sealed, or is sure to have no links.
    final var hasLinks: Bool { locked { !isSealed && (slot != nil || usesList) } }

    final var upstream: Upstream { locked { waitingFor } }

    /// Up to `limit` of the links that the box waits for, with `nil` for each that is hidden or whose wait is over.
    func waits(limit: Int) -> [Link?] {
        upstream.waits(limit: limit)
    }

    /// Whether a link with no handler, and so no order to keep, may take the outcome now.
    final var isReadable: Bool { locked { mayFire(keepingOrder: false) } }

    /// What traces may know of a pending box.
    final var notes: (upstream: Upstream, label: Label?, isQueued: Bool) {
        locked { (waitingFor, note.label, isQueued) }
    }

    final func isAwaited(by link: Link) -> Bool {
        locked { !isSealed && link.standing != .detached }
    }

    /// A pending box's link in the slot and its first `limit` in the list, and whether each has a claim. A shielded box
    /// gives none, unless `pastShields`.
    final func consumers(limit: Int, pastShields: Bool) -> [(link: Link, hasClaim: Bool)] {
        withList { list in
            locked {
                guard !isSealed, pastShields || canBeMarked || isMarked else { return [] }
                let links = (slot.map { [$0] } ?? []) + list.members.prefix(limit)
                return links.map { ($0, $0.standing == .claiming) }
            }
        }
    }

    /// The box's one link, if nothing else can observe the box and dropping the box would lose no shield.
    final var onlyObserver: Link? {
        locked { phase == .open && !hasPromise && !usesList && shield != .always ? slot : nil }
    }

    // MARK: Setting up a new box, which no walk can reach until its promise is shared

    @inline(__always)
    final func begin(waitingFor upstream: consuming Upstream) {
        waitingFor = upstream
        Watch.add(self)
    }

    @usableFromInline
    final func protect(with shield: Shield) {
        locked { self.shield = shield }
    }

    /// Keeps the box's handlers out of turns, so that they start after all that has been dispatched before them. It counts
    /// one handler as away that never arrives.
    @usableFromInline
    final func forbidTurns() {
        handlersAway = 1
    }

    // MARK: Links coming

    /// Adds `link` and returns true, or returns false if the caller must fire it now.
    @inline(__always)
    final func enqueue(_ link: Link) -> Bool {
        let isInSlot = locked { () -> Bool? in
            if mayFire(keepingOrder: link.keepsOrder) { return false }
            guard slot == nil, !usesList else { return nil }
            slot = link
            count(link)
            return true
        }
        return isInSlot ?? enqueueInList(link)
    }

    @inline(never)
    private func enqueueInList(_ link: Link) -> Bool {
        withList { list in
            locked {
                if mayFire(keepingOrder: link.keepsOrder) { return false }
                list.append(link)
                usesList = true
                count(link)
                return true
            }
        }
    }

    /// Whether a new link need not wait for the drain. One that keeps no order skips another thread's drain, but not this
    /// thread's, which keeps the stack flat. Two threads may share a number, which only makes a link wait needlessly.
    @inline(__always)
    private func mayFire(keepingOrder: Bool) -> Bool {
        isSealed && (drainer == 0 || (!keepingOrder && drainer != pledge_thread_number()))
    }

    @inline(__always)
    private func count(_ link: Link) {
        if link.hasHold { holds += 1 }
        guard link.standing == .claiming else { return }
        claims += 1
        if losses == .all, phase == .open { losses = .some }
    }

    /// Takes a claim that belongs to no link and returns true, if the box is open. Add a link's before returning it.
    final func borrowClaim() -> Bool {
        locked {
            if phase == .open { claims += 1 }
            return phase == .open
        }
    }

    final func returnClaim() {
        locked { claims -= 1 }
    }

    /// Returns true once, if this marked box was marked by its consumers' leaving. A consumer that comes after that is reported.
    final func takeLateReport() -> Bool {
        locked {
            guard losses == .all else { return false }
            losses = .some
            return true
        }
    }

    // MARK: Links leaving

    /// `link` gives up its claim. It stays if the box is marked or sealed, so that cleanup runs from the top down.
    final func resign(_ link: Link, cancelling: Bool) -> Departure {
        let departure = locked { () -> Departure in
            guard !isSealed, link.standing == .claiming else { return .stays }
            link.standing = .waiting
            claims -= 1
            if isMarked { return .stays }
            let wasLast = cancelling && claims == 0 && shield != .always
            losses = wasLast ? .all : .some
            guard wasLast, canBeMarked else { return .detached }
            phase = .marked
            return .marked(waitingFor)
        }
        if case .detached = departure, !detach(link) { return .stays }
        return departure
    }

    /// Takes `link` out and returns true, unless it is out already, or the seal has come first and will fire it.
    final func detach(_ link: Link) -> Bool {
        let wasInSlot = locked { () -> Bool? in
            guard slot === link else { return nil }
            guard uncount(link) else { return false }
            slot = nil
            return true
        }
        return wasInSlot
            ?? withList { list in
                guard locked({ uncount(link) }) else { return false }
                list.remove(link)
                return true
            }
    }

    private func uncount(_ link: Link) -> Bool {
        guard !isSealed, link.standing != .detached else { return false }
        if link.standing == .claiming { claims -= 1 }
        link.standing = .detached
        return true
    }

    /// The promise, or else `link`, is no longer a way to reach the box.
    @inline(__always)
    final func dropHold(of link: Link?) -> Aftermath {
        locked {
            guard !isSealed, link?.hasHold != false else { return .nothing }
            if let link {
                link.hasHold = false
            } else {
                hasPromise = false
            }
            holds -= 1
            assert(holds >= 0 && claims >= 0)
            if losses == .all, canBeMarked { return .cancellationIsDue }
            return isUnreachable ? .unreachable(waitingFor) : .nothing
        }
    }

    /// A marked box still counts as reached, as its cleanup has to run.
    private var isUnreachable: Bool { holds == 0 && phase == .open }

    // MARK: Waiting

    private var canBeMarked: Bool {
        guard phase == .open else { return false }
        return shield == .none || (shield == .whileInHand && !hasPromise && waitingFor.canBeStopped)
    }

    /// Marks the box and returns what it is waiting for, or returns `nil` if it is sealed, shielded or marked already.
    final func mark() -> Upstream? {
        locked {
            guard canBeMarked else { return nil }
            phase = .marked
            // A direct cancellation is meant for every consumer, so one that comes late is not reported.
            losses = .none
            return waitingFor
        }
    }

    /// The box now waits for `upstream`. Says which walks have come by before, and found nothing to pass on.
    final func wait(for upstream: Upstream) -> (missedCancellation: Bool, missedRelease: Bool) {
        var other = upstream
        return locked {
            if isSealed { return (false, false) }
            swap(&waitingFor, &other)
            return (isMarked, isUnreachable)
        }
    }

    /// The box stops waiting for `link` and returns true, unless it is marked.
    final func stopWaiting(for link: Link) -> Bool {
        locked {
            guard phase == .open, case .link(let current) = waitingFor, current === link else { return false }
            waitingFor = .work
            return true
        }
    }

    /// Makes `remainder` the box's own, and returns false if it has another. A sealed box ignores it.
    final func offerRemainder(_ remainder: Remainder) -> Bool {
        locked {
            if !isSealed, leftBehind == nil { leftBehind = remainder }
            return isSealed || leftBehind === remainder
        }
    }

    /// Puts `remainder` in the place of the box's own, and returns that. A sealed box ignores it.
    final func exchangeRemainder(for remainder: Remainder?) -> Remainder? {
        var other = remainder
        return locked {
            if isSealed { return nil }
            swap(&leftBehind, &other)
            return other
        }
    }

    final func name(_ label: Label) {
        // The old note comes out of the lock to be released.
        _ = locked {
            let old = note
            if !isSealed { note = .label(label) }
            if let rejection = old.rejection { note = .rejection(rejection.named(label)) }
            return old
        }
    }

    final var hasHandlersAway: Bool { locked { handlersAway > 0 } }

    final func countHandlersAway(by change: Int32) {
        locked { handlersAway += change }
    }

    final func setQueued(_ isQueued: Bool) {
        locked { self.isQueued = isQueued }
    }

    // MARK: The resolver

    /// The producer, which is made on first use, or `nil` unless the box is open and waits for its resolver.
    private var editableProducer: Producer? {
        if phase == .open, case .bareResolver = waitingFor { waitingFor = .producer(Producer()) }
        return phase == .open ? waitingFor.producer : nil
    }

    final func describeWork(as activity: Activity) {
        locked { editableProducer }?.activity = activity
    }

    /// Notes that the resolver's work is an async body. Call it before the box's promise is shared.
    final func waitForBody(with awaits: Awaits) {
        locked { editableProducer }?.awaits = awaits
    }

    /// Keeps `hook` for the box's cancellation and returns true, if the box is open and waits for its resolver.
    final func keep(_ hook: @escaping Producer.Hook, awaitingResolver: Bool) -> Bool {
        locked { editableProducer?.add(hook, awaitingResolver: awaitingResolver) != nil }
    }

    /// Has a cancellation that marks this box go on into `group`. Call it before the box's promise is shared.
    final func passCancellation(to group: CancellationGroup) {
        locked { editableProducer?.group = group }
    }

    /// Whether only the resolver can settle the box. Otherwise it is sealed, adopting, or marked and left to its ending.
    final var needsResolver: Bool { locked { waitingFor.needsResolver(in: phase) } }

    /// Takes the box out of its resolver's hands, and returns what it was waiting for, or `nil` if it is too late.
    final func dismissResolver() -> Upstream? {
        locked {
            guard waitingFor.needsResolver(in: phase) else { return nil }
            defer { waitingFor = .work }
            return waitingFor
        }
    }

    // MARK: Sealing

    /// Seals a pending box, and makes this thread its drainer. The first seal wins, and one `byResolver` counts only while
    /// the box needs its resolver. A marked box is sealed as cancelled, whatever `ending` is.
    ///
    /// If the box takes this ending, `accept` is called under the lock, and is told whether anyone still wants it.
    @inline(__always)
    final func seal(
        as ending: Phase, with rejection: Rejection? = nil, byResolver: Bool, accept: (_ isWanted: Bool) -> Void
    ) -> Delivery {
        var former = Upstream.work
        let next = locked { () -> NextLinks in
            if byResolver ? !waitingFor.needsResolver(in: phase) : isSealed { return .none }
            swap(&waitingFor, &former)
            if slot != nil || usesList { drainer = pledge_thread_number() }
            if isMarked {
                note = .rejection(.cancellation)
                phase = .cancelled
            } else {
                accept(claims > 0 || losses == .none)
                note = note.sealed(with: rejection)
                phase = ending
            }
            return takeNextLinks()
        }
        if isSealed { Watch.remove(self) }
        return withExtendedLifetime(former) { fetch(next) }
    }

    /// Seals the box with the value of `other`, a box of the same type. A box of no type keeps none.
    func fulfill(withValueOf other: AnyBox) -> Delivery {
        fulfill {}
    }

    // MARK: Draining

    /// Takes the oldest waiting links, or ends the drain if there are none. Only the drainer calls this.
    @inline(__always)
    final func takeLinks() -> Delivery {
        fetch(locked { takeNextLinks() })
    }

    @inline(__always)
    private func takeNextLinks() -> NextLinks {
        assert(isSealed && (drainer != 0 || (slot == nil && !usesList)), "a link was left unfired")
        if let link = slot.take() { return .slot(link) }
        if usesList { return .list }
        drainer = 0
        return .none
    }

    @inline(__always)
    private func fetch(_ next: consuming NextLinks) -> Delivery {
        switch consume next {
        case .slot(let link): link
        case .list: takeList()
        case .none: nil
        }
    }

    private func takeList() -> Delivery {
        let first = withList { list in
            locked { usesList = false }
            return list.detach()
        }
        return first ?? takeLinks()
    }
}
