/// Carries a cancellation up, and starts the rejection that comes back down.
///
/// A walk has two halves. First it *marks* every box that loses its last claim, and runs no foreign code. Then it runs
/// its *endings*, which settle the boxes where it stopped, the last that it reached first. The others settle as their links fire.
struct Cancellation {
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
    private var endings: [Drain.Job] = []
    private var needsSettling: Bool = false

    /// The box that the walk last marked outright. Only a ring leads back to it.
    private var root: AnyBox?

    /// Whether the walk goes on from an earlier one's mark, so that a ring may lead back to any marked box.
    private var isCatchingUp: Bool = false

    /// All that the walk has met. Another thread may seal a box meanwhile, and leave the walk with the last reference to
    /// a user's closure.
    private var met: [AnyObject] = []

    // MARK: Ways in

    /// Cancels `box`. Boxes are marked now, and settled on `dispatcher` if there is one.
    static func cancel(_ box: AnyBox, settlingOn dispatcher: (any Dispatcher)? = nil) {
        guard !box.isSealed || box.isMarked else { return }
        walk(settlingOn: dispatcher) { $0.mark(box) }
    }

    /// Cancels `box`, and runs `ending` after the walk's own endings. It runs even if another walk has marked the box.
    static func cancel(
        _ box: AnyBox, settlingOn dispatcher: (any Dispatcher)?, endingWith ending: @escaping () -> Delivery
    ) {
        guard !box.isSealed else { return cancel(box, settlingOn: dispatcher) }
        walk(settlingOn: dispatcher) { walk in
            walk.endings.append(.call(ending))
            walk.needsSettling = true
            walk.mark(box)
        }
    }

    static func cancel(_ group: CancellationGroup) {
        walk { $0.enter(group) }
    }

    /// Passes on the mark that `box` got before it had `upstream` to wait for.
    static func catchUp(from box: AnyBox, to upstream: Upstream) {
        walk { walk in
            walk.isCatchingUp = true
            walk.ascend(by: walk.pass(from: box, to: upstream))
        }
    }

    /// Gives up the claims of the losers that `take` gives, which is called under the marking lock.
    static func leave(_ take: () -> Join.Leftovers) -> Join.Leftovers {
        var losers = Join.Leftovers()
        walk { walk in
            losers = take()
            for case let link? in losers.links { walk.branches.append(.link(link)) }
        }
        return losers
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
        root = box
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
                endings.append(.call(link.fireAfterLeaving))
            case .stays:
                let mayBeRing = link.source === root || (isCatchingUp && link.source.isMarked)
                if mayBeRing { endings.append(.call(link.breakRingOfMarks)) }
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
            endings.append(.call(link.leaveRing))
        case .join(let join):
            let losers = join.close()
            for case let link? in losers.links { branches.append(.link(link)) }
            endings.append(.call { join.endCancelled(leaving: losers) })
        case .alarm(let alarm):
            met.append(alarm)
            alarm.timekeeper.remove(alarm)
            endings.append(.cancel(box, nil))
        case .producer(let producer):
            endings.append(.cancel(box, producer))
            if let group = producer.group { enter(group) }
        case .bareResolver, .never:
            endings.append(.cancel(box, nil))
        }
        return nil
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
        root = nil
        // Each ending is released inside its drain, so that a cancellation which that sets off adds no stack.
        while let ending = endings.popLast() { Drain.run(ending) }
    }
}

extension AnyBox {
    /// Does the work of `Promise.cancel(on:)`.
    package final func cancel(on dispatcher: (any Dispatcher)?) {
        Cancellation.cancel(self, settlingOn: dispatcher)
    }
}

extension Link {
    /// The ending of a link whose source carries on.
    fileprivate func fireAfterLeaving() -> Delivery {
        if source.isWantedOnlyByARing { Cancellation.cancel(source) }
        if source.isWindingDown { awaiter?.outlast(source) }
        return fireDetached()
    }
}
