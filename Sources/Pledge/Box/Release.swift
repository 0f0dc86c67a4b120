/// Frees the chains on `Promise.never` that nobody can reach.
///
/// Such a chain is a reference cycle that no resolver will break, yet it must stay whole while a user can still cancel any
/// part of it. So each box counts the ways to reach it, and a box that loses the last is no longer a way to what it waits
/// for. When that comes to a `never`, the chain is discarded from the top down.
enum Release {
    /// `link`, or if that is `nil` the promise, is no longer a way to reach `box`.
    @inline(__always)
    static func removeWay(_ link: Link?, to box: AnyBox) {
        if box.isSealed { return }
        var aftermath = box.removeWay(link)
        if case .nothing = aftermath { return }
        passOn(&aftermath, from: box)
    }

    @inline(never)
    private static func passOn(_ aftermath: inout Aftermath, from start: AnyBox) {
        var box = start
        var branches: [Link] = []
        var endings: [Drain.Work] = []
        while true {
            var next: Link?
            switch aftermath {
            case .unreachable(.join(let join)) where !join.keepsInputs: branches += join.pendingInputs
            case .unreachable(.never): endings.append(.discard(box))
            case .unreachable(let upstream): next = upstream.link
            case .cancellationIsDue: endings.append(cancellation(of: box))
            case .nothing: break
            }
            aftermath = .nothing
            guard let link = next ?? branches.popLast() else { break }
            box = link.source
            aftermath = box.removeWay(link)
        }
        // The loop has let go of every link. So handlers are freed inside the drain, and one that keeps another such
        // chain adds no stack.
        for ending in endings { Drain.run(ending) }
    }

    private static func cancellation(of box: AnyBox) -> Drain.Work {
        .call {
            Cancellation.cancel(box)
            return nil
        }
    }
}
