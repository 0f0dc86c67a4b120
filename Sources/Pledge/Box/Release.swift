// A chain on `Promise.never` is a reference cycle that no resolver will break, yet it must stay whole while a user can
// still cancel any part of it. So each box counts the ways to reach it, and a box that loses the last gives up its own
// hold on what it waits for. When that reaches a `never`, the chain is discarded from the top down.
extension AnyBox {
    /// Gives up the hold of `link`, or else of the box's promise.
    @inline(__always)
    final func releaseHold(of link: Link?) {
        if isSealed { return }
        var aftermath = dropHold(of: link)
        if case .nothing = aftermath { return }
        passRelease(on: &aftermath)
    }

    @inline(never)
    private func passRelease(on aftermath: inout Aftermath) {
        var box = self
        var branches: [Link] = []
        var endings: [Drain.Job] = []
        while true {
            var next: Link?
            switch aftermath {
            case .unreachable(.join(let join)) where !join.keepsInputs:
                branches += join.links(limit: .max).compactMap { $0 }
            case .unreachable(.never): endings.append(.discard(box))
            case .cancellationIsDue: endings.append(.call(box.cancelNow))
            case .unreachable(let upstream): next = upstream.link
            case .nothing: break
            }
            aftermath = .nothing
            guard let link = next ?? branches.popLast() else { break }
            box = link.source
            aftermath = box.dropHold(of: link)
        }
        // The walk has let go of every link. So handlers are freed inside the drain, and one that holds another such
        // chain adds no stack.
        for ending in endings { Drain.run(ending) }
    }

    private func cancelNow() -> Delivery {
        Cancellation.cancel(self)
        return nil
    }
}
