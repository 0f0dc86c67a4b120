/// One entry in a box's handler list: something that waits for that box, its *source*.
///
/// A link is also the way back up. The box that it feeds keeps it as its `Upstream`, to give up its claim.
@usableFromInline
class Link: LineMember, @unchecked Sendable {  // Sound: the source's lock guards the variables.
    enum Standing {
        /// It keeps its source from being cancelled by others' leaving.
        case claiming

        /// It waits for its source, but has no say.
        case waiting

        /// It has left, and its source carries on.
        case detached
    }

    final let source: AnyBox

    // Only the source's transitions touch these three.
    final var standing: Standing

    /// Whether the link counts as a way for a user to reach its source.
    final var isWay: Bool

    /// Whether the link's handler has been sent to its dispatcher, and has not started.
    final var isAway: Bool = false

    /// Whether the link has a user's handler, which must not overtake those that another thread is still firing.
    final let keepsOrder: Bool

    @inline(__always)
    init(source: AnyBox, claims: Bool = true, isWay: Bool = true, keepsOrder: Bool) {
        self.source = source
        self.isWay = isWay
        self.keepsOrder = keepsOrder
        standing = claims ? .claiming : .waiting
    }

    /// The box that this link feeds, if any.
    var consumer: AnyBox? { nil }

    /// Called at most once: when the source is sealed, or when a cancellation has detached the link. It returns the first
    /// link of the box that it has sealed in turn, and does not fire that, which keeps the stack flat.
    func fire() -> Delivery {
        nil
    }

    /// Joins the source's links and returns true, or returns false if the caller must fire it now. The caller keeps the
    /// source's promise alive meanwhile.
    @inline(__always)
    final func lineUp() -> Bool {
        let claims = standing == .claiming
        let isWaiting = source.enqueue(self)
        if claims, source.isMarked, source.noteLateConsumer() { Witness.consumerCameLate(self) }
        return isWaiting
    }

    /// Joins the source's links, or fires if its turn is now.
    @inline(__always)
    final func attach() {
        if !lineUp() { Drain.run(.fire(self)) }
    }

    /// Gives up the link's claim without cancelling its source, and without firing.
    final func withdraw() {
        if case .detached = source.resign(self, cancelling: false) { Release.removeWay(self, to: source) }
    }

    /// Takes the source's next link, or ends its drain if there is none. The drainer calls this once the link has fired.
    @inline(never)
    final func takeSibling() -> Link? {
        // Sound: a handler list has nothing but links.
        takeNext().map { unsafeDowncast($0, to: Link.self) } ?? source.takeLinks()
    }

    /// Fires a link that a cancellation has detached.
    final func fireDetached() -> Delivery {
        defer { Release.removeWay(self, to: source) }
        return fire()
    }
}
