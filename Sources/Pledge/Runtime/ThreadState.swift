#if canImport(Glibc)
    import Glibc
#elseif canImport(Musl)
    import Musl
#else
    import Darwin
#endif

/// What Pledge knows of the thread that it is running on. It is made on first use, and freed when the thread exits.
final class ThreadState {
    private static let key: pthread_key_t = {
        var key = pthread_key_t()
        pthread_key_create(&key) { pointer in
            // The pointer is optional on Linux and not on Darwin.
            (pointer as UnsafeMutableRawPointer?).map { Unmanaged<ThreadState>.fromOpaque($0).release() }
        }
        return key
    }()

    static var current: ThreadState {
        // Sound: only the lines below write under this key, and they store a retained `ThreadState`.
        if let pointer = pthread_getspecific(key) { return Unmanaged.fromOpaque(pointer).takeUnretainedValue() }
        let state = ThreadState()
        pthread_setspecific(key, Unmanaged.passRetained(state).toOpaque())
        return state
    }

    /// The turn that the thread is taking, if any.
    @exclusivity(unchecked) var turn: Turn?

    /// The lane that the thread last looked up. A chain asks for the same one at every step.
    @exclusivity(unchecked) var lastLane: Lane?

    /// How many drains are under way, one inside another.
    @exclusivity(unchecked) var depth: Int = 0

    /// The work that would have nested too deeply.
    @exclusivity(unchecked) private var postponed: [() -> Void] = []

    @exclusivity(unchecked) private var shown: (subject: AnyObject?, depth: Int) = (nil, 0)

    /// The rejection or report that the running handler was given. Handlers that it sets off do not inherit it.
    var subject: AnyObject? { shown.depth == depth ? shown.subject : nil }

    func postpone(_ work: @escaping () -> Void) {
        postponed.append(work)
    }

    /// Does the postponed work.
    @inline(__always)
    func catchUp() {
        while !postponed.isEmpty {
            let due = postponed
            postponed = []
            for work in due { work() }
        }
    }

    /// Lets go of all the work that this thread owes, as it is about to block and may be waiting for that work.
    func prepareToBlock() {
        catchUp()
        Turn.handBack(on: self)
    }

    /// Runs `body`, a handler that is given `subject`.
    func showing<Output>(_ subject: AnyObject, _ body: () throws -> Output) rethrows -> Output {
        let outer = shown
        shown = (subject, depth)
        defer { shown = outer }
        return try body()
    }
}
