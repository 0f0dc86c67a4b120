import Dispatch
import Pledge
import TestSupport
import Testing

/// Something that one thread does to a promise, or to the work behind it.
enum Move: CaseIterable {
    case attach, fulfill, reject, cancel, `await`, dropResolver, dropPromise

    /// A consumer that was attached earlier is cancelled.
    case leave

    /// `cancel(on:)`, and a little later the block that it dispatched.
    case cancelOnDispatcher

    /// The report that the move may cause.
    var report: LogEvent.Kind? {
        switch self {
        case .reject: .unhandledRejection
        case .dropResolver: .abandonedResolver
        case .leave: .lateConsumer
        default: nil
        }
    }
}

/// What stands between the work and the promise that is raced on. Each passes the work's outcome on.
enum Shape: CaseIterable {
    case chain, queuedChain, adoption, collapsedAdoption, when, race, timeout, limit, retry, singleFlight

    func promise(after work: Promise<Token>) -> Promise<Token> {
        switch self {
        case .chain: return work.map(on: nil) { $0 }.ensure(on: nil) {}
        case .queuedChain: return work.map(on: .global()) { $0 }.ensure(on: .global()) {}
        case .adoption: return Promise().then(on: nil) { work }
        case .collapsedAdoption:
            let (gate, opener) = Promise<Void>.pending()
            defer { opener.fulfill_() }
            return Promise().then(on: nil) { gate.then(on: nil) { work } }
        case .when: return Pledge.when(fulfilled: [work, work.branch()]).map(on: nil) { $0[0] }
        case .race: return Pledge.race([work, work.branch()], losers: .cancel)
        case .timeout: return work.timeout(.seconds(3600))
        case .limit: return Pledge.when(fulfilled: 0..<2, concurrently: 1, on: nil) { _ in work }.map(on: nil) { $0[0] }
        case .retry: return Pledge.retry(attempts: 2, backoff: .atOnce, on: nil) { work }
        case .singleFlight: return SingleFlight<Int, Token>().run(0) { work }
        }
    }
}

extension Races {
    struct PairTests {
        @Test(arguments: Move.pairs, [false, true])
        func everyPairOfMovesSettlesAPromiseOnce(moves: [Move], slotIsTaken: Bool) async throws {
            try await contest(mayReport: Set(moves.compactMap(\.report))) {
                Pair(moves, slotIsTaken: slotIsTaken, on: $0).round(through: nil)
            }
        }

        /// The shapes share each pair's rounds between them.
        @Test(arguments: Shape.allCases)
        func everyPairOfMovesSettlesADerivedPromiseOnce(shape: Shape) async throws {
            let pairs = Move.pairs
            let rounds = try max(stressRounds() / Shape.allCases.count, 2) * pairs.count
            try await contest(rounds: rounds, mayReport: Set(Move.allCases.compactMap(\.report))) { stage in
                let (lap, index) = stage.number.quotientAndRemainder(dividingBy: pairs.count)
                return Pair(pairs[index], slotIsTaken: lap % 2 == 0, on: stage).round(through: shape)
            }
        }
    }
}

/// One round of two moves, and the rules that must hold after any two.
private struct Pair {
    private static let handlersPerAttach = 3
    private static let lateValue = 99

    private let moves: [Move]
    private let slotIsTaken: Bool
    private let stage: Stage

    /// The handlers that stay to the end. Lane -1 has the one that takes the slot.
    private let calls = Watched<[(lane: Int, position: Int, ending: Ending)]>([])
    private let awaited = Watched<[Ending]>([])
    private let leavers = Watched<[Ending]>([])
    private let afterCancel = Watched<[(isCancelled: Bool, isSettled: Bool)]>([])
    private let hookCount = Watched(0)

    init(_ moves: [Move], slotIsTaken: Bool, on stage: Stage) {
        (self.moves, self.slotIsTaken, self.stage) = (moves, slotIsTaken, stage)
    }

    func round(through shape: Shape?) -> Round {
        let (work, resolver) = Promise<Token>.pending()
        resolver.onCancel { [token = stage.token()] in withExtendedLifetime(token) { hookCount.update { $0 += 1 } } }
        let promise = shape?.promise(after: work) ?? work
        if slotIsTaken { attach(to: promise, lane: -1, position: 0) }

        // The check keeps nothing that a move is meant to drop.
        let keptResolver = has(.dropResolver) ? nil : resolver
        let keptPromise = has(.dropPromise) ? nil : promise
        let keptWork = shape == nil ? keptPromise : work
        return Round(move(0, promise, resolver), move(1, promise, resolver)) {
            do {
                keptResolver?.fulfill(stage.token(Self.lateValue))
                try checkWork(keptWork)
                try checkConsumers(of: keptPromise)
            } catch {
                throw Violation(description: "\(moves), slot taken: \(slotIsTaken): \(error)")
            }
        }
    }

    private func move(_ lane: Int, _ promise: Promise<Token>, _ resolver: Resolver<Token>) -> @Sendable () -> Void {
        switch moves[lane] {
        case .attach: { for place in 0..<Self.handlersPerAttach { attach(to: promise, lane: lane, position: place) } }
        case .fulfill: { [token = stage.token(lane)] in resolver.fulfill(token) }
        case .reject: { [token = stage.token(lane)] in resolver.reject(token) }
        case .cancel:
            {
                promise.cancel()
                afterCancel.append((promise.isCancelled, promise.isResolved))
            }
        case .cancelOnDispatcher:
            {
                let dispatcher = ManualDispatcher()
                promise.cancel(on: dispatcher)
                afterCancel.append((promise.isCancelled, promise.isResolved))
                stage.stumble()
                dispatcher.runAll()
            }
        case .await: { stage.awaiting(promise, into: awaited) }
        case .dropResolver: dropping(resolver)
        case .dropPromise: dropping(promise)
        case .leave: stage.observe(promise, into: leavers).cancel
        }
    }

    private func attach(to promise: Promise<Token>, lane: Int, position: Int) {
        promise.pipe { [token = stage.token()] result in
            stage.stumble()
            withExtendedLifetime(token) { calls.append((lane, position, Ending(result))) }
        }
    }

    // MARK: Rules

    private func count(_ move: Move) -> Int { moves.count { $0 == move } }

    private func has(_ move: Move) -> Bool { moves.contains(move) }

    private var cancels: Bool { has(.cancel) || has(.cancelOnDispatcher) }

    private var mayCancel: Bool { cancels || (has(.leave) && !slotIsTaken) }

    private var mustCancel: Bool {
        if has(.fulfill) || has(.reject) || has(.dropResolver) { return false }
        return cancels || (mayCancel && !has(.attach) && !has(.await))
    }

    private var allowedEndings: [Ending] {
        if mustCancel { return [.cancelled] }
        let given = moves.enumerated().compactMap { lane, move -> Ending? in
            move == .fulfill ? .value(lane) : move == .reject ? .error(lane) : nil
        }
        let otherwise: Ending = has(.dropResolver) ? .abandoned : .value(Self.lateValue)
        return (given.isEmpty ? [otherwise] : given) + (mayCancel ? [.cancelled] : [])
    }

    private func checkWork(_ work: Promise<Token>?) throws {
        try require(hookCount.value, isAmong: mustCancel ? 1 : 0, mayCancel ? 1 : 0)
        guard let work else { return }
        try require(allowedEndings.contains { $0 == work.ending }, "the work is \(work)")
        try require(hookCount.value, isAmong: work.ending == .cancelled ? 1 : 0)
    }

    private func checkConsumers(of promise: Promise<Token>?) throws {
        let expected = count(.attach) * Self.handlersPerAttach + (slotIsTaken ? 1 : 0)
        let late = Watched<[Ending]>([])
        if let promise { stage.observe(promise, into: late) }
        let lateEndings = try promise == nil ? [] : [late.only()]
        let calls = try calls.wait("every handler") { $0.count >= expected }
        let awaited = try awaited.wait("every await") { $0.count >= count(.await) }
        let leavers = try leavers.wait("every leaver") { $0.count >= count(.leave) }
        try require([calls.count, awaited.count, leavers.count], isAmong: [expected, count(.await), count(.leave)])

        try require(!slotIsTaken || calls[0].lane == -1, "the first handler was overtaken: \(calls)")
        for lane in moves.indices where moves[lane] == .attach {
            try require(calls.filter { $0.lane == lane }.map(\.position), isAmong: Array(0..<Self.handlersPerAttach))
        }

        let endings = calls.map(\.ending) + awaited + lateEndings + leavers.filter { $0 != .cancelled }
        guard let ending = endings.first else { return }
        try require(endings.allSatisfy { $0 == ending }, "consumers disagree: \(endings)")
        try require(allowedEndings.contains(ending), "\(ending) is not among \(allowedEndings)")
        try require(hookCount.value == 0 || ending == .cancelled, "the work was stopped, yet gave \(ending)")
        for seen in afterCancel.value {
            try require(seen.isCancelled || seen.isSettled, "cancel() returned without marking")
            try require(seen.isCancelled, isAmong: ending == .cancelled)
        }
    }
}
