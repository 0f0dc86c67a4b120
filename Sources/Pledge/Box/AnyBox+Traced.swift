// The door through which traces and the watch read a box.
extension AnyBox: Traced {
    final var snapshot: Snapshot {
        let (upstream, label, isQueued) = notes
        let sources = waits(limit: .max).compactMap { $0 }.map {
            Snapshot.Source(box: $0.source, number: (($0 as? Join.Input)?.index ?? 0) + 1)
        }
        return Snapshot(label: label, wait: upstream.wait, sources: sources, isQueued: isQueued)
    }

    package final var trace: PromiseTrace {
        let pending = isSealed ? nil : PendingPath.trace(of: self)
        // Asked again, as a box that was sealed meanwhile has lost its name and its way up.
        if let pending, !isSealed { return pending }
        return rejection?.trace ?? PromiseTrace(isFulfilled ? .fulfilled : .cancelled, frames: [])
    }

    /// What traces should remember of this box once it is dropped, unless its neighbours say it all.
    final func stop(between outer: AnyBox, and inner: AnyBox) -> Shortcut.Stop? {
        let label = notes.label
        let isRepeat = origin.isSamePlace(as: outer.origin) || origin.isSamePlace(as: inner.origin)
        return label == nil && (isRepeat || origin.verb.continuesChain)
            ? nil : Shortcut.Stop(origin: origin, label: label)
    }
}

extension Upstream {
    fileprivate var wait: Snapshot.Wait {
        switch self {
        case .work: .step
        case .link(let link): (link as? Adoption).map { .adoption($0.shortcut) } ?? .step
        case .cleanup: .cleanup
        case .join(let join): join.wait
        case .bareResolver: .resolver(Activity())
        case .producer(let producer): .resolver(producer.activity)
        case .alarm(let alarm): .timer(alarm.timeLeft)
        case .never: .never
        }
    }
}
