/// The loop that fires links, one for each thread.
///
/// A chain of any length is one loop. Only users' code nests loops, when an inline handler or a hook settles, cancels or
/// attaches to a promise. Such work runs at once up to a small depth, and beyond it as soon as that code has returned.
@usableFromInline
final class Drain {
    enum Job {
        /// Fire this link and the rest of its source's, whose drain this thread owns.
        case drain(Link)

        /// Fire this link alone.
        case fire(Link)

        /// Call foreign code, then drain the box that it sealed.
        case call(() -> Link?)
    }

    private static let maximumDepth: Int = 16
    private static let perThread: ThreadLocal<Drain> = ThreadLocal { Drain() }

    @exclusivity(unchecked) private var depth: Int = 0
    @exclusivity(unchecked) private var postponed: [Job] = []

    /// Drains the box whose seal returned `first`.
    @usableFromInline
    static func run(from first: consuming Link?) {
        if let first = consume first { run(.drain(first)) }
    }

    @inline(__always)
    static func run(_ job: consuming Job) {
        let drain = perThread.value
        guard drain.depth < maximumDepth else { return drain.postponed.append(job) }
        drain.depth += 1
        perform(job)
        drain.performPostponed()
        drain.depth -= 1
    }

    /// Does the postponed work now, because the thread is about to block and may be waiting for it.
    static func catchUp() {
        perThread.value.performPostponed()
    }

    private func performPostponed() {
        while !postponed.isEmpty {
            let jobs = postponed
            postponed = []
            for job in jobs { Drain.perform(job) }
        }
    }

    @inline(__always)
    private static func perform(_ job: consuming Job) {
        switch consume job {
        case .drain(let link): fireAll(from: link)
        case .fire(let link): fireAll(from: link.fire())
        case .call(let body): fireAll(from: body())
        }
    }

    /// Fires links depth first, as recursion would: all that follows from one link comes before that link's sibling.
    private static func fireAll(from first: consuming Link?) {
        var current = consume first
        var siblings: [Link] = []
        while let link = current.take() ?? siblings.popLast() {
            current = link.fire()
            // The source stays draining until its link has fired, so that a newer link cannot overtake this one.
            if let sibling = link.next.take() ?? link.source.takeLinks() {
                if current == nil { current = sibling } else { siblings.append(sibling) }
            }
        }
    }
}
