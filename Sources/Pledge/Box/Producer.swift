/// What a resolver has said about its work: what it is, and how to stop it.
final class Producer: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
    /// Guarded by the producer's own lock.
    private var lockedActivity: Activity

    // The rest change only under the lock of the resolver's box, and not after that box is marked.

    /// The first hook has a property of its own, which spares most producers an array.
    private var firstHook: ContextualClosure?
    private var otherHooks: [ContextualClosure] = []

    /// Whether a marked box still waits for the resolver.
    private(set) var isAwaited: Bool = false

    /// The chains that are cancelled together with the box.
    var group: CancellationGroup?

    init(_ activity: Activity = Activity()) {
        lockedActivity = activity
    }

    var activity: Activity {
        get { locked { lockedActivity } }
        set { locked { lockedActivity = newValue } }
    }

    var hasHooks: Bool { firstHook != nil }

    func add(_ hook: ContextualClosure, awaitingResolver: Bool) {
        if firstHook == nil {
            firstHook = hook
        } else {
            otherHooks.append(hook)
        }
        if awaitingResolver { isAwaited = true }
    }

    func runHooks() {
        firstHook?.call()
        for hook in otherHooks { hook.call() }
    }
}

/// What a resolver has said that its work is.
struct Activity {
    var name: String?

    /// Whether it is no fault if the work takes for ever, or is dropped.
    var isOptional: Bool = false

    /// The queue that the box waits in, if any. All who wait in one queue have one cause.
    var queue: ObjectIdentifier?
}
