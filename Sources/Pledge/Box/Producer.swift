/// What a resolver has said about its work: what it is, and how to stop it.
final class Producer: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
    /// Guarded by the producer's own lock.
    private var lockedActivity: Activity

    // The rest change only under the lock of the resolver's box, and not after that box is marked.

    /// The first hook has a property of its own, which spares most producers an array.
    private var firstHook: ContextualClosure?
    private var otherHooks: [ContextualClosure] = []

    /// Whether a marked box still waits for the resolver, as after `onCancelRequest`.
    private(set) var isAwaited: Bool = false

    /// The chains that are cancelled together with the box.
    var group: CancellationGroup?

    /// The box whose outcome the resolver will pass on, if that is all that it waits for. It is set before anyone else has
    /// the resolver's promise.
    var relayed: AnyBox?

    /// Called when the box is marked, and says whether that was the last to want `relayed`, which is then marked too. It
    /// must run no foreign code.
    var leave: (@Sendable () -> Bool)?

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

    /// The queue or the load that it waits for, if any. All who wait for one are one stall.
    var cause: ObjectIdentifier?

    /// Says what is in its way at this moment. Call it under no lock.
    var remark: (@Sendable () -> String?)?
}
