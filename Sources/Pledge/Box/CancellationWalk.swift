/// Carries a cancellation up a chain, and starts the rejection that comes back down.
///
/// The walk first marks every box that loses its last claim, running no foreign code. Only then does it settle the boxes
/// where it stopped, topmost first. The others settle in the usual way, as their links fire.
struct CancellationWalk {
    private let start: AnyBox?
    private var links: [Link] = []
    private var endings: [Drain.Job] = []

    /// Cancels `box`. The boxes are marked now, and settled on `dispatcher` if there is one.
    static func cancel(_ box: AnyBox, settlingOn dispatcher: (any Dispatcher)?) {
        if let upstream = box.mark() { resume(from: box, to: upstream, settlingOn: dispatcher) }
    }

    /// Passes the mark of `box` on to `upstream`.
    static func resume(from box: AnyBox, to upstream: Upstream, settlingOn dispatcher: (any Dispatcher)? = nil) {
        var walk = CancellationWalk(start: box)
        walk.visit(box, waitingFor: upstream)
        walk.markAll()
        guard let dispatcher else { return walk.settle() }
        // Sound: this thread does not touch the walk again.
        nonisolated(unsafe) let marked = walk
        let environment = Environment.current
        dispatcher.dispatch(for: environment) { Environment.run(in: environment, marked.settle) }
    }

    /// Gives up the claims of links whose outcome is no longer wanted. Their sources are cancelled if `cancelling` is
    /// true and nobody else claims them, and otherwise carry on.
    static func leave(_ links: [Link], cancelling: Bool) {
        if cancelling {
            var walk = CancellationWalk(start: nil, links: links)
            walk.markAll()
            return walk.settle()
        }
        for link in links {
            if case .detached = link.source.giveUpClaim(of: link, cancelling: false) { HoldWalk.release(link) }
        }
    }

    private mutating func visit(_ box: AnyBox, waitingFor upstream: Upstream) {
        switch upstream {
        case .work, .cleanup:
            break
        case .link(let link):
            links.append(link)
        case .junction(let junction):
            links += junction.close()
            endings.append(.call { box.reject(.cancellation) })
        case .resolver(let hooks):
            endings.append(
                .call {
                    for hook in hooks { hook() }
                    return box.reject(.cancellation)
                })
        case .never:
            endings.append(.call { box.reject(.cancellation) })
        }
    }

    private mutating func markAll() {
        while let link = links.popLast() {
            switch link.source.giveUpClaim(of: link, cancelling: true) {
            case .marked(let upstream):
                visit(link.source, waitingFor: upstream)
            case .detached:
                endings.append(
                    .call {
                        // The hold keeps the source from being discarded before the link has fired.
                        defer { HoldWalk.release(link) }
                        return link.fire()
                    })
            case .stays:
                if leadsBackToStart(link.source), link.source.remove(link) { endings.append(.fire(link)) }
            }
        }
    }

    /// Whether the marked boxes above `box` wait for the start in a ring, which only the walk can end.
    private func leadsBackToStart(_ box: AnyBox) -> Bool {
        var box = box
        var seen: Set<ObjectIdentifier> = []
        while box !== start {
            guard box.isMarked, let next = box.awaited, seen.insert(ObjectIdentifier(box)).inserted else {
                return false
            }
            box = next
        }
        return true
    }

    private func settle() {
        for ending in endings.reversed() { Drain.run(ending) }
    }
}
