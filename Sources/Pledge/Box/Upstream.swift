/// What a pending box is waiting for, and so what cancelling it must stop.
enum Upstream {
    /// Work that is under way and will settle the box by itself.
    case work

    /// Another box.
    case link(Link)

    /// Another box, which is not cancelled, and is waited for even after a cancellation.
    case cleanup(Link)

    /// Several other boxes.
    case join(Join)

    /// A resolver, before and after it has said anything about its work. An optional would make every box larger.
    case bareResolver
    case producer(Producer)

    case alarm(Alarm)

    /// Nothing: only cancellation can settle the box.
    case never

    /// The link to the one box that is waited for.
    var link: Link? {
        switch self {
        case .link(let link), .cleanup(let link): link
        default: nil
        }
    }

    var producer: Producer? { if case .producer(let producer) = self { producer } else { nil } }

    var isResolver: Bool { if case .bareResolver = self { true } else { producer != nil } }

    /// False for a resolver that has no cancellation hook. Ask under the box's lock.
    var canBeStopped: Bool { !isResolver || producer?.hasHooks == true }

    /// Whether only the resolver can settle a box in `phase`. Ask under the box's lock.
    func needsResolver(in phase: Phase) -> Bool {
        isResolver && (phase == .open || producer?.isAwaited == true)
    }
}
