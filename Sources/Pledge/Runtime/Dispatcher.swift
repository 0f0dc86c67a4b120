import Dispatch

/// A place to run handlers: what you pass as `on:`. Any `DispatchQueue` is one.
public protocol Dispatcher: AnyObject, Sendable {
    /// Arranges for `work` to run exactly once, after this call has returned or on another thread.
    func dispatch(_ work: @escaping @Sendable () -> Void)
}

extension Dispatcher {
    /// Runs Pledge's own `work` in the present context, and keeps virtual time still until it has run.
    func dispatchInContext(_ work: @escaping @Sendable () -> Void) {
        dispatch(virtualTimekeeper.counting(ContextualClosure(work).call))
    }
}

extension DispatchQueue: Dispatcher {
    /// Submits `work` as one block. On the main queue it keeps its place among the main actor's handlers and async closures.
    public func dispatch(_ work: @escaping @Sendable () -> Void) {
        if MainQueue.isSame(as: self) { Lane.main.dispatch(work) } else { async(execute: work) }
    }
}

extension Dispatcher where Self == DispatchQueue {
    /// The main queue.
    public static var main: DispatchQueue { DispatchQueue.main }

    /// The global concurrent queue of the given quality of service.
    public static func global(qos: DispatchQoS.QoSClass = .default) -> DispatchQueue {
        DispatchQueue.global(qos: qos)
    }
}

/// A queue together with the options to submit work with.
final class ConfiguredQueue: Dispatcher, @unchecked Sendable {  // Sound: immutable; the options are plain values.
    private let queue: DispatchQueue
    private let group: DispatchGroup?
    private let qos: DispatchQoS
    private let flags: DispatchWorkItemFlags

    init(
        _ queue: DispatchQueue, group: DispatchGroup? = nil, qos: DispatchQoS = .unspecified,
        flags: DispatchWorkItemFlags
    ) {
        self.queue = queue
        self.group = group
        self.qos = qos
        self.flags = flags
    }

    func dispatch(_ work: @escaping @Sendable () -> Void) {
        queue.async(group: group, qos: qos, flags: flags, execute: work)
    }
}
