internal import CPledge
import Dispatch

/// The state machine of a box: all of it that does not depend on the value's type.
///
/// Its state is private, and every transition is a method in this file. A **barrier queue** guards the handler list, and
/// a **lock** guards the rest; the lock may be taken under the barrier, never the other way round. Nothing foreign
/// happens under either: no handler, no second box, and no last release. A transition returns what its caller must do.
///
/// A pending box and the link that feeds it keep each other alive. Sealing breaks that cycle, and a box is sealed by its
/// work, by its resolver's `deinit`, by a cancellation, or by being discarded.
@usableFromInline
package class AnyBox: Lockable, @unchecked Sendable {  // Sound: see the guards above.
    /// A pending box may have a name, and a rejected one has its rejection.
    private enum Note {
        case none
        case label(Label)
        case rejection(Rejection)
    }

    /// A pending box holds the job that it was made inside, from when nobody wants it until it is sealed.
    private enum Tie {
        case none
        case inside(Job)
        case holding(Job.Hold)
    }

    /// Where the drainer finds the next links.
    private enum NextLinks {
        case slot(Link)
        case list, none
    }

    /// Making a queue costs more than the rest of a box, so boxes share them.
    private static let barrierQueues: [DispatchQueue] = (0..<64).map { _ in
        DispatchQueue(label: "pledge.barrier", attributes: .concurrent)
    }

    /// Has the first link, which then needs no barrier. A link here is older than every link in the list.
    private var slot: Link?
    private var list: Line<Link> = Line()
    private var waitingFor: Upstream = .work
    private var note: Note = .none
    private var tie: Tie = .none

    /// How many of the box's handlers have been sent to a dispatcher and have not started. No later one may pass them.
    private var handlersAway: Int32 = 0
    private var interest: Interest = Interest()

    /// Whether `list` may have links, which tells that without the barrier.
    private var usesList: Bool = false

    /// The thread that is firing the links of the sealed box, or zero. New links queue up for it.
    private var drainer: UInt16 = 0
    private var sharesTurns: Bool = true
    @usableFromInline package final let origin: Origin

    @usableFromInline
    init(origin: Origin) {
        self.origin = origin
    }

    /// The only way to the handler list.
    private func withList<Output>(_ body: (inout Line<Link>) -> Output) -> Output {
        AnyBox.barrierQueues[ObjectIdentifier(self).hashValue & 63].sync(flags: .barrier) { body(&list) }
    }

    // MARK: Reading

    /// Written under the lock, after the outcome, and read without it.
    @inline(__always) private(set) final var phase: Phase {
        get { Phase(rawValue: atomicWord) }
        set { atomicWord = newValue.rawValue }
    }

    @usableFromInline package final var isSealed: Bool { phase.isSealed }

    @usableFromInline package final var isFulfilled: Bool { phase == .fulfilled }

    @inline(__always) final var isMarked: Bool { phase.isMarked }

    /// The rejection that the box is sealed with, if any.
    @usableFromInline @inline(__always)
    final var rejection: Rejection? {
        guard phase.isRejected, case .rejection(let rejection) = locked({ note }) else { return nil }
        return rejection
    }

    final var label: Label? { if case .label(let label) = locked({ note }) { label } else { nil } }

    final var upstream: Upstream { locked { waitingFor } }

    /// The job that the box holds, if it does.
    final var heldJob: Job? { if case .holding(let hold) = locked({ tie }) { hold.job } else { nil } }

    /// Whether a link with no handler, and so no order to keep, may take the outcome now.
    final var isReadable: Bool { locked { mayFire(keepingOrder: false) } }

    final func isAwaited(by link: Link) -> Bool {
        locked { !isSealed && link.standing != .detached }
    }

    /// The box's one link, if nothing else can observe the box and dropping the box would lose no shield.
    final var onlyConsumer: Link? {
        locked { phase == .open && !interest.hasPromise && !usesList && interest.shield != .always ? slot : nil }
    }

    // MARK: Setting up

    /// Call it for a new box, before any other thread can reach that.
    @inline(__always)
    final func begin(waitingFor upstream: consuming Upstream, inside job: consuming Job? = .current) {
        waitingFor = upstream
        if let job = consume job { tie = .inside(job) }
        Witness.boxDidBegin(self)
    }

    @usableFromInline
    final func protect(with shield: Shield) {
        locked { interest.shield = shield }
    }

    final func name(_ label: Label) {
        // The old note comes out of the lock to be released.
        _ = locked {
            let old = note
            if !isSealed { note = .label(label) }
            if case .rejection(let rejection) = old { note = .rejection(rejection.named(label)) }
            return old
        }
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
        if link.isWay { interest.addWay() }
        guard link.standing == .claiming else { return }
        interest.addClaim()
        if phase == .open { interest.regainConsumer() }
    }

    /// Takes a claim that belongs to no link and returns true, if the box is open. Add a link's before returning it.
    final func borrowClaim() -> Bool {
        locked {
            if phase == .open { interest.addClaim() }
            return phase == .open
        }
    }

    final func returnClaim() {
        locked { interest.removeClaim() }
    }

    /// Notes a new consumer of a marked box. Returns true for the first, if the leaving of the others had marked the box.
    final func noteLateConsumer() -> Bool {
        locked { interest.regainConsumer() }
    }

    // MARK: Links leaving

    /// `link` gives up its claim. It stays if the box is marked or sealed, so that cleanup runs from the top down.
    final func resign(_ link: Link, cancelling: Bool) -> Departure {
        let departure = locked { () -> Departure in
            guard !isSealed, link.standing == .claiming else { return .stays }
            link.standing = .waiting
            if isMarked {
                interest.removeClaim()
                return .stays
            }
            let wasLast = interest.loseConsumer(cancelling: cancelling)
            if wasLast, canBeMarked { return .marked(markNow()) }
            if interest.isDeserted { holdJob() }
            return .detached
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
        if link.standing == .claiming { interest.removeClaim() }
        link.standing = .detached
        return true
    }

    /// `link`, or if that is `nil` the promise, is no longer a way to reach the box.
    @inline(__always)
    final func removeWay(_ link: Link?) -> Aftermath {
        locked {
            guard !isSealed, link?.isWay != false else { return .nothing }
            link?.isWay = false
            interest.removeWay(isPromise: link == nil)
            if interest.isDeserted {
                holdJob()
                if canBeMarked { return .cancellationIsDue }
            }
            return isUnreachable ? .unreachable(waitingFor) : .nothing
        }
    }

    /// A marked box still counts as reached, as its cleanup has to run.
    private var isUnreachable: Bool { interest.isUnreachable && phase == .open }

    // MARK: Marking

    private var canBeMarked: Bool { phase == .open && interest.allowsMarking(of: waitingFor) }

    /// Marks the box and returns what it is waiting for, or returns `nil` if it is sealed, shielded or marked already.
    final func mark() -> Upstream? {
        locked {
            guard canBeMarked else { return nil }
            // A direct cancellation is meant for every consumer, so one that comes late is no mistake.
            interest.forgetLosses()
            return markNow()
        }
    }

    private func markNow() -> Upstream {
        holdJob()
        phase = .marked
        return waitingFor
    }

    /// The hold is taken under the box's lock, so that the seal which releases it cannot come first.
    @inline(never)
    private func holdJob() {
        if case .inside(let job) = tie { tie = .holding(job.hold(for: origin)) }
    }

    // MARK: Waiting

    /// The box now waits for `upstream`. Says what has come by before, and found nothing to pass on to.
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

    /// Changes what the resolver has said about its work and returns true, if the box is open and waits for its resolver.
    @discardableResult
    final func editProducer(_ change: (Producer) -> Void) -> Bool {
        locked {
            guard phase == .open else { return false }
            if case .bareResolver = waitingFor { waitingFor = .producer(Producer()) }
            return waitingFor.producer.map(change) != nil
        }
    }

    /// Whether only the resolver can settle the box. Otherwise it is sealed, adopting, or left to a cancellation.
    final var needsResolver: Bool { locked { waitingFor.needsResolver(in: phase) } }

    /// Takes the box out of its resolver's hands, and returns what it was waiting for, or `nil` if it is too late.
    final func dismissResolver() -> Upstream? {
        locked {
            guard waitingFor.needsResolver(in: phase) else { return nil }
            defer { waitingFor = .work }
            return waitingFor
        }
    }

    // MARK: The order of handlers

    /// Whether a handler may start without a trip through its dispatcher's queue, where others may be ahead of it.
    final var allowsOvertaking: Bool { locked { sharesTurns && handlersAway == 0 } }

    /// Turns off turn sharing, so that the box's handlers start after all that has been dispatched before them.
    @usableFromInline
    final func forbidTurns() {
        locked { sharesTurns = false }
    }

    /// Notes that the handler of `link` has been sent to its dispatcher, or has arrived there.
    final func setAway(_ isAway: Bool, _ link: Link) {
        locked {
            link.isAway = isAway
            handlersAway += isAway ? 1 : -1
        }
    }

    final func isAway(_ link: Link) -> Bool {
        locked { link.isAway }
    }

    // MARK: Sealing

    /// Seals a pending box, and makes this thread its drainer. The first seal wins, and one `byResolver` counts only while
    /// the box needs its resolver. A marked box is sealed as cancelled, whatever `outcome` is.
    ///
    /// If the box takes this outcome, `accept` is called under the lock, and is told whether anyone still wants it.
    @inline(__always)
    final func seal(
        as outcome: Phase, with rejection: Rejection? = nil, byResolver: Bool, accept: (_ isWanted: Bool) -> Void
    ) -> Delivery {
        // These two come out of the lock to be released.
        var formerUpstream = Upstream.work
        var formerTie = Tie.none
        let next = locked { () -> NextLinks in
            if byResolver ? !waitingFor.needsResolver(in: phase) : isSealed { return .none }
            swap(&waitingFor, &formerUpstream)
            swap(&tie, &formerTie)
            if slot != nil || usesList { drainer = pledge_thread_number() }
            if isMarked {
                note = .rejection(.cancellation)
                phase = .cancelled
            } else {
                accept(interest.isWanted)
                note = rejection.map { .rejection(withName($0)) } ?? .none
                phase = outcome
            }
            return takeNextLinks()
        }
        if isSealed { Witness.boxDidSeal(self) }
        if case .holding(let hold) = formerTie { release(hold) }
        return withExtendedLifetime(formerUpstream) { fetch(next) }
    }

    private func withName(_ rejection: Rejection) -> Rejection {
        if case .label(let label) = note { rejection.named(label) } else { rejection }
    }

    /// What waits for the end of a job goes on behind the box's links, so that those hear first that the work has stopped.
    /// If there are none, it runs now.
    @inline(never)
    private func release(_ hold: Job.Hold) {
        for callback in hold.releaseAndTakeCallbacks() { observe(claims: false, callback) }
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
