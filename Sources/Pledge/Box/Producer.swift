/// What a resolver has said about its work: what it is, and how to stop it.
final class Producer: Lockable, @unchecked Sendable {  // Sound: each variable names its guard.
    typealias Hook = @Sendable () -> Void

    // Guarded by the producer's own lock.
    private var lockedActivity: Activity
    private var lockedAwaits: Awaits?

    // The rest change only under the lock of the resolver's box, and not after that box is marked.

    /// The first hook has a property of its own, which spares most producers an array.
    private var firstHook: Hook?
    private var otherHooks: [Hook] = []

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

    /// What the work is waiting for, if it is an async body.
    var awaits: Awaits? {
        get { locked { lockedAwaits } }
        set { locked { lockedAwaits = newValue } }
    }

    var hasHooks: Bool { firstHook != nil }

    func add(_ hook: @escaping Hook, awaitingResolver: Bool) {
        if firstHook == nil {
            firstHook = hook
        } else {
            otherHooks.append(hook)
        }
        if awaitingResolver { isAwaited = true }
    }

    func runHooks() {
        firstHook?()
        for hook in otherHooks { hook() }
    }
}
