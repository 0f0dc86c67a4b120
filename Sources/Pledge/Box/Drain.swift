/// The loop that fires links.
///
/// A chain of any length is one loop. Only users' code nests loops, when an inline handler or a hook settles, cancels or
/// attaches to a promise. Such work runs at once up to a small depth, and beyond it once the innermost loop has ended.
@usableFromInline
enum Drain {
    /// Each piece of work ends by draining the box that it has sealed.
    enum Work {
        /// Fire this link and the rest of its source's, whose drain this thread owns.
        case drain(Link)

        /// Fire this link alone.
        case fire(Link)

        /// Run the hooks of this marked box at the top of its chain, and reject it unless they wait for its resolver.
        case cancel(AnyBox, Producer?)

        case discard(AnyBox)
        case call(() -> Delivery)
    }

    private static var maximumDepth: Int { 16 }

    @usableFromInline
    static func run(from delivery: consuming Delivery) {
        if let first = consume delivery { run(.drain(first)) }
    }

    @inline(__always)
    static func run(_ work: consuming Work) {
        let thread = ThreadState.current
        guard thread.depth < maximumDepth else { return thread.postpone { [work] in perform(work) } }
        thread.depth += 1
        perform(work)
        thread.catchUp()
        thread.depth -= 1
    }

    @inline(__always)
    private static func perform(_ work: consuming Work) {
        switch consume work {
        case .drain(let link): fireAll(from: link)
        case .fire(let link): fireAll(from: link.fire())
        case .discard(let box): fireAll(from: box.discard())
        case .call(let body): fireAll(from: body())
        case .cancel(let box, let producer):
            // A resolver that is waited for may have settled the box by now, and then there is no work left to stop.
            if !box.isSealed { producer?.runHooks() }
            if producer?.isAwaited != true { fireAll(from: box.reject(.cancellation)) }
        }
    }

    /// Fires links depth first, as recursion would: all that follows from one link comes before that link's sibling.
    private static func fireAll(from first: consuming Delivery) {
        var current = consume first
        var siblings: [Link] = []
        while let link = current.take() ?? siblings.popLast() {
            current = link.fire()
            // The source stays draining until its link has fired, so that a newer link cannot overtake this one.
            if let sibling = link.takeSibling() {
                if current == nil {
                    current = sibling
                } else {
                    siblings.append(sibling)
                }
            }
        }
    }
}
