/// Carries a cancellation up, and starts the rejection that comes back down.
///
/// A walk has two halves. First it *marks* every box that loses its last claim, and runs no foreign code. Then it runs
/// its *endings*, which settle the boxes where it stopped, the last that it reached first. The others settle as their links fire.
package struct Cancellation {
    /// Walks mark one at a time. So a walk that stops at another's mark knows that all above it is marked too. This lock
    /// is taken before any other, and nothing is released under it.
    private static let marking: Lockable = Lockable()

    /// Where the walk has yet to go up from.
    private enum Branch {
        /// Mark this box, whoever else wants it.
        case box(AnyBox)

        /// Give up this link's claim.
        case link(Link)
    }

    private var branches: [Branch] = []
    private var endings: [Drain.Work] = []
    private var needsSettling: Bool = false

    /// All that the walk has met. Another thread may seal a box meanwhile, and leave the walk with the last reference to
    /// a user's closure.
    private var met: [AnyObject] = []

    // MARK: Ways in

    /// Cancels `box`. Boxes are marked now, and settled on `dispatcher` if there is one.
    package static func cancel(_ box: AnyBox, settlingOn dispatcher: (any Dispatcher)? = nil) {
        guard !box.isSealed || box.isMarked else { return }
        walk(settlingOn: dispatcher) { $0.mark(box) }
    }

    static func cancel(_ group: CancellationGroup) {
        walk { $0.enter(group) }
    }

    /// Passes on the mark that `box` got before it had `upstream` to wait for.
    static func catchUp(from box: AnyBox, to upstream: Upstream) {
        walk { $0.ascend(by: $0.pass(from: box, to: upstream)) }
    }

    /// Closes `join`, and gives up the claims of its losers. If a walk has closed it, this returns once that has marked them.
    static func cancelLosers(of join: Join) {
        walk { $0.close(join) }
    }

    private static func walk(settlingOn dispatcher: (any Dispatcher)? = nil, from start: (inout Cancellation) -> Void) {
        var walk = Cancellation()
        walk.met.reserveCapacity(8)
        marking.locked {
            start(&walk)
            while let branch = walk.branches.popLast() {
                switch branch {
                case .box(let box): walk.mark(box)
                case .link(let link): walk.ascend(by: link)
                }
            }
        }
        guard let dispatcher, walk.needsSettling else { return walk.settle() }
        // Sound: this thread does not touch the walk again.
        nonisolated(unsafe) var marked = consume walk
        dispatcher.dispatchInContext { marked.settle() }
    }

    // MARK: Marking

    private mutating func mark(_ box: AnyBox) {
        guard let upstream = box.mark() else { return }
        ascend(by: pass(from: box, to: upstream))
    }

    /// Gives up the claim of `first`, and goes straight up for as long as that marks a box.
    private mutating func ascend(by first: Link?) {
        var next = first
        while let link = next.take() {
            met.append(link)
            switch link.source.resign(link, cancelling: true) {
            case .marked(let upstream):
                next = pass(from: link.source, to: upstream)
            case .detached:
                endings.append(.call(link.fireDetached))
            case .stays:
                // The source is sealed or was marked before, and fires the link itself.
                break
            }
        }
    }

    /// Passes the new mark of `box` on to what it waits for. Returns the link to go up by, if there is just one.
    private mutating func pass(from box: AnyBox, to upstream: Upstream) -> Link? {
        needsSettling = true
        switch upstream {
        case .link(let link):
            // If its source is sealed, its handler may be running. The adoption of what that returns catches up.
            return link
        case .work:
            // Another thread is about to seal the box, or to have it adopt another, which catches up.
            break
        case .cleanup(let link):
            // The box is sealed when its cleanup is over.
            met.append(link)
        case .join(let join):
            close(join)
            endings.append(.call(join.endCancelled))
        case .alarm(let alarm):
            met.append(alarm)
            alarm.timekeeper.remove(alarm)
            endings.append(.cancel(box, nil))
        case .producer(let producer):
            endings.append(.cancel(box, producer))
            if !producer.hasHooks { noteMissingHook(of: box, doing: producer.activity) }
            if let group = producer.group { enter(group) }
            if producer.leave?() == true, let relayed = producer.relayed { branches.append(.box(relayed)) }
        case .bareResolver:
            endings.append(.cancel(box, nil))
            noteMissingHook(of: box, doing: Activity())
        case .never:
            endings.append(.cancel(box, nil))
        }
        return nil
    }

    private mutating func close(_ join: Join) {
        for case let link? in join.close() { branches.append(.link(link)) }
    }

    private mutating func noteMissingHook(of box: AnyBox, doing activity: Activity) {
        guard let job = box.heldJob else { return }
        endings.append(
            .call {
                Witness.resolverWasCancelledWithoutHook(at: box.origin, doing: activity, inside: job)
                return nil
            })
    }

    private mutating func enter(_ group: CancellationGroup) {
        for member in group.takeMembers() {
            met.append(member)
            branches.append(.box(member.box))
        }
    }

    // MARK: Settling

    private mutating func settle() {
        withExtendedLifetime(met) {}
        met = []
        // Each ending is released inside its drain, so that a cancellation which that sets off adds no stack.
        while let ending = endings.popLast() { Drain.run(ending) }
    }
}
