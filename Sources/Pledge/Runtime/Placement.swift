import Dispatch

/// Where one handler runs, and in what context.
@usableFromInline
struct Placement: Sendable {
    private enum Manner {
        /// Each run is one block on the dispatcher.
        case alone

        /// A run shares the turn during which it becomes ready.
        case inTurns

        /// A thread that is on the main queue already makes no hop: the main actor's rule under a `nil` default.
        case eagerly

        /// There is no handler of a user's, and so no order to keep.
        case unordered
    }

    /// For a step of Pledge's own: on the thread that settles the promise, or on any that finds it settled.
    @usableFromInline static var inline: Placement { Placement() }

    private let dispatcher: (any Dispatcher)?
    private let context: Context?
    private let manner: Manner

    private init() {
        dispatcher = nil
        context = .current
        manner = .unordered
    }

    /// The placement of a handler with `on:`. Flags apply to dispatch queues only, and not to the main queue, whose
    /// handlers stand in the main actor's lane.
    @usableFromInline
    init(on dispatcher: consuming (any Dispatcher)?, flags: DispatchWorkItemFlags?) {
        context = .current
        manner = .alone
        if let flags, let queue = copy dispatcher as? DispatchQueue, !MainQueue.isSame(as: queue) {
            self.dispatcher = ConfiguredQueue(queue, flags: flags)
        } else {
            self.dispatcher = dispatcher
        }
    }

    /// The placement of a handler without `on:`, which belongs to `actor` or was written in it.
    @usableFromInline
    init(on actor: (any Actor)?, stage: PledgeConfiguration.Stage) {
        let context = Context.current
        var standard: (any Dispatcher)? { context?.environment?.dispatcher ?? conf.dispatcher(for: stage) }
        self.context = context
        if let actor {
            dispatcher = Lane.of(actor)
            manner = actor === MainActor.shared && standard == nil ? .eagerly : .inTurns
        } else {
            // The main queue's handlers take turns with the main actor's.
            dispatcher = standard.map { $0 === MainQueue.queue ? Lane.main : $0 }
            manner = .inTurns
        }
    }

    /// Whether the calling thread must leave the handler to `joinTurn` or `dispatch`.
    @inline(__always) var needsHop: Bool { dispatcher != nil && !(manner == .eagerly && MainQueue.isCurrent) }

    var keepsOrder: Bool { manner != .unordered }

    /// The job that the handler was made inside.
    @inline(__always) var job: Job? { context?.job }

    var isEager: Bool { manner == .eagerly }

    var takesTurns: Bool { manner == .inTurns }

    /// Adds `work` to the turn that this thread is taking, and returns false if it cannot. Call it only if `takesTurns`.
    @inline(__always)
    func joinTurn(_ work: @escaping Turn.Work) -> Bool {
        guard let dispatcher else { return false }
        guard let clock = context?.timekeeper else { return Turn.join(on: dispatcher, work) }
        if Turn.join(on: dispatcher, clock.counting(work)) { return true }
        clock.workDidEnd()
        return false
    }

    /// Hands `work` to the dispatcher. It must call `arrive`. Call this only if `needsHop`.
    @inline(__always)
    func dispatch(_ work: @escaping Turn.Work) {
        dispatcher?.dispatch((context?.timekeeper).counting(work))
    }

    /// Runs `body`, which has been dispatched, and then the handlers that join its turn.
    @inline(__always)
    func arrive(_ body: () -> Void) {
        guard takesTurns, let dispatcher else { return body() }
        // Most handlers of a turn have the environment of the first, and then find it in place.
        Context.run(in: context?.environment) { Turn.take(on: dispatcher, body) }
    }

    /// Runs `body` here and now, in the handler's context.
    @inline(__always)
    func run<Output>(_ body: () throws -> Output) rethrows -> Output {
        // A thread that has just taken a block from a queue is in no context, so looking would be wasted.
        if manner == .alone, dispatcher != nil, let context { return try context.run(body) }
        return try Context.run(in: context, body)
    }
}
