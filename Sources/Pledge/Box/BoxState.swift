/// What a pending box is waiting for, and so what cancelling it must stop.
@usableFromInline
enum Upstream {
    /// Work that is under way and will settle the box by itself.
    case work

    /// Another box.
    case link(Link)

    /// Another box, which is waited for even after cancellation.
    case cleanup(Link)

    /// Several other boxes.
    case junction(Junction)

    /// A resolver, with its `onCancel` hooks.
    case resolver([@Sendable () -> Void])

    /// Nothing: only cancellation can settle the box.
    case never
}

/// The bookkeeping of a box. Its methods run under the box's lock, and return what the box must do after unlocking.
struct BoxState {
    enum Phase {
        /// Not sealed yet.
        case pending

        /// Sealed, and one thread is firing its links. New links queue behind them.
        case draining

        /// Sealed, and every link has fired. New links fire at once.
        case drained
    }

    enum Admission {
        case inSlot
        case needsList
        case fireNow
    }

    enum Turn {
        case link(Link)
        case list
        case done
    }

    var upstream: Upstream

    /// The first handler's slot. A link here is older than every link in the list.
    var slot: Link?

    /// The links that want the outcome. When cancellation takes the last one, it marks the box.
    var claims: Int32 = 0

    /// The ways by which a user can still reach the box: its promise, and each link to a box that can be reached.
    var holds: Int32 = 1

    var phase: Phase = .pending

    /// Whether the handler list may have links. Changed only under the barrier as well as the lock.
    var usesList: Bool = false

    /// Whether the box's promise still exists. Without it, no new link can arrive.
    var hasPromise: Bool = true

    /// False for guarantees and shielded promises.
    var isCancellable: Bool = true

    /// Whether a consumer has left while the work went on.
    var wasLeft: Bool = false

    /// Whether the box was marked by its consumers' leaving, and no later consumer has been reported yet.
    var warnsLateConsumer: Bool = false

    /// Counts a new link, and finds it a place.
    mutating func admit(_ link: Link) -> Admission {
        if phase == .drained { return .fireNow }
        if link.hasClaim { claims += 1 }
        if link.hasHold { holds += 1 }
        if slot != nil || usesList { return .needsList }
        slot = link
        return .inSlot
    }

    /// Finds what the draining thread must fire next.
    mutating func nextTurn() -> Turn {
        if let link = slot.take() { return .link(link) }
        if usesList { return .list }
        phase = .drained
        return .done
    }

    /// Gives up one hold. If it was the last on a pending box, returns what that box is waiting for.
    mutating func releaseHold() -> Upstream? {
        holds -= 1
        return holds == 0 && phase == .pending ? upstream : nil
    }

    /// Swaps in a new upstream, and returns the old one to be released outside the lock.
    mutating func replaceUpstream(with new: Upstream) -> Upstream {
        var old = new
        swap(&old, &upstream)
        return old
    }
}
