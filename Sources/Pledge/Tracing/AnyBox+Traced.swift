// The door through which traces and the watch read a box.
extension AnyBox: Traced {
    final var snapshot: Snapshot { Snapshot(of: upstream, label: label) }

    package final var trace: PromiseTrace {
        let pending = isSealed ? nil : PendingPath.trace(of: self)
        // Asked again, as a box that was sealed meanwhile has lost its name and its way up.
        if let pending, !isSealed { return pending }
        return rejection?.trace ?? PromiseTrace(isFulfilled ? .fulfilled : .cancelled, frames: [])
    }
}

extension Snapshot {
    init(of upstream: Upstream, label: Label?) {
        self.init(label: label, wait: upstream.wait, sources: upstream.sources, isQueued: upstream.isQueued)
    }
}

extension Upstream {
    fileprivate var wait: Snapshot.Wait {
        switch self {
        case .work: return .step
        case .link(let link): return (link as? Adoption).map { .adoption($0.shortcut) } ?? .step
        case .cleanup: return .cleanup
        case .join(let join):
            let notes = join.notes
            return notes.deadline.map { .timeout($0.timeLeft) } ?? .join(count: notes.count)
        case .bareResolver: return .resolver(Activity())
        case .producer(let producer): return .resolver(producer.activity)
        case .alarm(let alarm): return .timer(alarm.timeLeft)
        case .never: return .never
        }
    }

    fileprivate var sources: [Snapshot.Source] {
        if let relayed = producer?.relayed, !relayed.isSealed { return [Snapshot.Source(box: relayed, number: 1)] }
        let links = if case .join(let join) = self { join.pendingInputs } else { link.map { [$0] } ?? [] }
        return links.filter { $0.source.isAwaited(by: $0) }.map {
            Snapshot.Source(box: $0.source, number: (($0 as? Join.Input)?.index ?? 0) + 1)
        }
    }

    fileprivate var isQueued: Bool {
        if case .join(let join) = self { return join.notes.isAway }
        return link.map { $0.source.isAway($0) } ?? false
    }
}
