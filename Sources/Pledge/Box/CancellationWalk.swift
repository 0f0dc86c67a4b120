/// Carries a cancellation up a chain, and starts the rejection that comes back down.
///
/// The walk first marks every box that loses its last claim, running no foreign code. Only then does it settle the boxes
/// where it stopped, topmost first. The others settle in the usual way, as their links fire.
struct CancellationWalk {
    /// Where the walk began. Meeting it again means that the promises wait for each other in a ring.
    private let start: AnyBox?
    private var links: [Link] = []
    private var endings: [Drain.Job] = []

    /// Cancels `box`.
    static func cancel(_ box: AnyBox) {
        if let upstream = box.mark() { resume(from: box, to: upstream) }
    }

    /// Passes the mark of `box` on to `upstream`.
    static func resume(from box: AnyBox, to upstream: Upstream) {
        var walk = CancellationWalk(start: box)
        walk.visit(box, waitingFor: upstream)
        walk.finish()
    }

    /// Gives up the claims of links whose outcome is no longer wanted. Their sources are cancelled if `cancelling` is
    /// true and nobody else claims them, and otherwise carry on.
    static func leave(_ links: [Link], cancelling: Bool) {
        if cancelling {
            var walk = CancellationWalk(start: nil, links: links)
            return walk.finish()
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
        case .join(let join):
            links += join.close()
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

    private mutating func finish() {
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
                if link.source === start, link.source.remove(link) { endings.append(.fire(link)) }
            }
        }
        while let ending = endings.popLast() { Drain.run(ending) }
    }
}
