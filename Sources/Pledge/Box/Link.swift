/// One entry in a box's handler list: something that waits for that box.
///
/// A link is also the way back up. The box that it feeds keeps it as its `Upstream`, to give up its claim.
class Link: @unchecked Sendable {  // Sound: each variable names its guard.
    let source: AnyBox

    /// Guarded by the source's barrier queue while the link is listed, then owned by the thread that drains the source.
    final var next: Link?

    /// Guarded like `next`. The list holds every link that this can point to.
    final unowned(unsafe) var previous: Link?

    /// Whether the link keeps its source from being cancelled by others' leaving. Guarded by the source's lock.
    final var hasClaim: Bool

    /// Whether the link counts as a way for a user to reach its source. Guarded by the source's lock.
    final var hasHold: Bool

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

/// A link that calls a closure with the outcome, and feeds no box.
final class Observer<Value: Sendable>: Link, @unchecked Sendable {  // Sound: adds only constants.
    private let box: Box<Value>
    private let environment: Environment? = .current
    private let body: @Sendable (Outcome<Value>) -> Void

    init(_ box: Box<Value>, claims: Bool, _ body: @escaping @Sendable (Outcome<Value>) -> Void) {
        self.box = box
        self.body = body
        super.init(source: box, claims: claims, holds: false)
    }

    override func fire() -> Link? {
        if let outcome = box.outcome { Environment.run(in: environment) { body(outcome) } }
        return nil
    }
}
