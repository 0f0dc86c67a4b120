/// One entry in a box's handler list: something that waits for that box.
///
/// A link is also the way back up. The box that it feeds keeps it as its `Upstream`, to give up its claim.
@usableFromInline
class Link: @unchecked Sendable {  // Sound: each variable names its guard.
    let source: AnyBox

    /// Guarded by the source's barrier queue while the link is listed, then owned by the thread that drains the source.
    @exclusivity(unchecked) final var next: Link?

    /// Guarded like `next`. The list holds every link that this can point to.
    final unowned(unsafe) var previous: Link?

    /// Whether the link keeps its source from being cancelled by others' leaving. Guarded by the source's lock.
    @exclusivity(unchecked) final var hasClaim: Bool

    /// Whether the link counts as a way for a user to reach its source. Guarded by the source's lock.
    @exclusivity(unchecked) final var hasHold: Bool

    /// Whether the link left while its source carried on. Guarded by the source's lock.
    @exclusivity(unchecked) final var hasLeft: Bool = false

    init(source: AnyBox, claims: Bool = true, holds: Bool = true) {
        self.source = source
        hasClaim = claims
        hasHold = holds
    }

    /// Takes the link's turn. Called at most once: when the source is sealed or discarded, or when the link has been
    /// detached from it because the box that it feeds is marked.
    ///
    /// - Returns: The first link of a box that this sealed. Handing it back, not firing it, keeps the stack flat.
    func fire() -> Link? { nil }
}

/// A link that calls a closure once its source has an outcome, and feeds no box.
final class Observer: Link, @unchecked Sendable {  // Sound: adds only constants.
    private let environment: Environment? = .current
    private let body: @Sendable () -> Void

    /// An observer through which its source may yet be cancelled must hold that source.
    init(_ source: AnyBox, claims: Bool, holds: Bool = false, _ body: @escaping @Sendable () -> Void) {
        self.body = body
        super.init(source: source, claims: claims, holds: holds)
    }

    override func fire() -> Link? {
        if source.verdict != nil { Environment.run(in: environment, body) }
        return nil
    }
}

extension AnyBox {
    /// Calls `body` once the box has an outcome. The caller keeps the box's promise alive meanwhile.
    @usableFromInline
    final func observe(claims: Bool, _ body: @escaping @Sendable () -> Void) {
        attach(Observer(self, claims: claims, body))
    }
}
