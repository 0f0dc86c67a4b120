/// Frees chains that hang on `Promise.never`.
///
/// Such a chain is a reference cycle that no resolver will break, yet it must stay whole while a user can still cancel
/// any part of it. So each box counts the ways to reach it, and a box that loses the last gives up its own hold on what
/// it waits for. When that reaches a `never`, the chain is discarded from the top down. Other chains are not affected.
enum HoldWalk {
    /// Notes that the promise of `box` has been freed.
    static func releasePromise(of box: AnyBox) {
        if box.isSealed { return }
        let upstream = box.withState { state in
            state.hasPromise = false
            return state.releaseHold()
        }
        if let upstream { walk(from: box, to: upstream) }
    }

    /// Gives up the hold of `link` on its source.
    static func release(_ link: Link) {
        if let upstream = releaseHold(of: link) { walk(from: link.source, to: upstream) }
    }

    private static func releaseHold(of link: Link) -> Upstream? {
        link.source.withState { state in
            guard state.phase == .pending, link.hasHold else { return nil }
            link.hasHold = false
            return state.releaseHold()
        }
    }

    private static func walk(from box: AnyBox, to upstream: Upstream) {
        var branches: [Link] = []

        func visit(_ box: AnyBox, waitingFor upstream: Upstream) -> Link? {
            switch upstream {
            case .link(let link): return link
            // Discarding would end the wait of a cancelled chain, and so run its handlers.
            case .cleanup(let link): return box.isMarked ? nil : link
            case .junction(let junction): branches += junction.releasableLinks
            case .never where !box.isMarked: Drain.run(.call(box.discard))
            case .never, .work, .resolver: break
            }
            return nil
        }

        var next = visit(box, waitingFor: upstream)
        while let link = next ?? branches.popLast() {
            next = releaseHold(of: link).flatMap { visit(link.source, waitingFor: $0) }
        }
    }
}
