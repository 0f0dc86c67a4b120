import Pledge

/// Ends a subscription when it is disposed or released. Keep it for as long as you want values.
public final class Disposable: Sendable {
    private let action: Locked<(@Sendable () -> Void)?>

    /// Makes a disposable that runs `action` once, on the thread that disposes or releases it.
    public init(_ action: @escaping @Sendable () -> Void) {
        self.action = Locked(action)
    }

    deinit {
        dispose()
    }

    /// Ends the subscription and releases its closures. Safe to call from any thread, any number of times.
    ///
    /// A closure that is running finishes. After a call on the actor or serial queue where they run, none starts.
    public func dispose() {
        action.withLock { $0.take() }?()
    }

    /// Keeps this until `bag` is disposed or released.
    public func disposed(by bag: DisposeBag) {
        bag.insert(self)
    }
}

/// Holds many disposables, and disposes of them on ``dispose()`` and when it is freed.
public final class DisposeBag: Sendable {
    /// `nil` once disposed.
    private let members: Locked<[Disposable]?> = Locked([])

    /// Makes an empty bag.
    public init() {}

    deinit {
        dispose()
    }

    /// Disposes of the bag's members in the order they were added, and of any that is added later.
    ///
    /// To start afresh, replace the bag with a new one.
    public func dispose() {
        for member in members.withLock({ $0.take() }) ?? [] { member.dispose() }
    }

    fileprivate func insert(_ member: Disposable) {
        if members.withLock({ $0?.append(member) }) == nil { member.dispose() }
    }
}
