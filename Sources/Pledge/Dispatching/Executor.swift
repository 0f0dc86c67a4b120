import Dispatch

/// Where one handler runs.
@usableFromInline
struct Executor: Sendable {
    /// Which half of `conf.Q` an operator uses.
    @usableFromInline
    enum Stage {
        case map
        case `return`
    }

    /// On the thread that settles the promise.
    static var inline: Executor { Executor(on: nil, flags: nil) }

    private let dispatcher: (any Dispatcher)?

    /// The executor of a handler with `on:`. Flags apply to dispatch queues only.
    @usableFromInline
    init(on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags?) {
        if let flags, let queue = dispatcher as? DispatchQueue {
            self.dispatcher = ConfiguredQueue(queue, flags: flags)
        } else {
            self.dispatcher = dispatcher
        }
    }

    /// The executor of a handler without `on:`, which was written in `isolation`.
    @usableFromInline
    init(isolation: (any Actor)?, stage: Stage) {
        switch isolation {
        case nil: dispatcher = Executor.defaultDispatcher(for: stage)
        case let actor? where actor !== MainActor.shared: dispatcher = ActorDispatcher(actor)
        default: dispatcher = Executor.defaultDispatcher(for: stage) == nil ? EagerMain.shared : DispatchQueue.main
        }
    }

    private static func defaultDispatcher(for stage: Stage) -> (any Dispatcher)? {
        Environment.current?.dispatcher ?? (stage == .map ? conf.Q.map : conf.Q.return)
    }

    /// The dispatcher that the calling thread must hand the handler to, or `nil` if it may run it itself.
    var hop: (any Dispatcher)? {
        dispatcher === EagerMain.shared && MainQueue.isCurrent ? nil : dispatcher
    }
}

/// The main actor while the default dispatcher is `nil`: no hop is made if the thread is already there.
private final class EagerMain: Dispatcher {
    static let shared: EagerMain = EagerMain()

    func dispatch(_ work: @escaping @Sendable () -> Void) {
        DispatchQueue.main.async(execute: work)
    }
}

extension Dispatcher {
    /// Dispatches `work`, and keeps the virtual time of `environment` still until it has run.
    func dispatch(for environment: Environment?, _ work: @escaping @Sendable () -> Void) {
        guard let timekeeper = environment?.timekeeper else { return dispatch(work) }
        timekeeper.workWillBegin()
        dispatch {
            work()
            timekeeper.workDidEnd()
        }
    }
}
