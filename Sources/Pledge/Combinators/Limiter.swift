/// Runs jobs with a limit on how many are pending, and collects their outcomes in order.
///
/// One pump at a time starts jobs in a loop, so they start in order, and jobs that settle at once cost no stack.
final class Limiter<Value: Sendable>: Junction, @unchecked Sendable {  // Sound: only the one pump touches `jobs`.
    private struct State {
        var outcomes: [Outcome<Value>?] = []
        var running: [Int: Link] = [:]
        var isPumping: Bool = true
        var isExhausted: Bool = false

        /// Set when the limiter ends early: whether the jobs under way are to be cancelled.
        var cancelsJobs: Bool?
    }

    private enum Action {
        case start(index: Int)
        case finish([Outcome<Value>?])
        case rest
    }

    private let state: Lock<State> = Lock(State())
    private let jobs: Jobs<Value>
    private let limit: Int
    private let target: Box<[Outcome<Value>]>
    private let environment: Environment? = .current

    /// What a failure does to the jobs under way, or `nil` if a failure does not end the limiter.
    private let losers: Losers?

    static func values(of jobs: Jobs<Value>, limit: Int, losers: Losers, origin: Origin) -> Promise<[Value]> {
        run(jobs, limit: limit, losers: losers, origin: origin).mapValues(on: nil) { try $0.observe().get() }
    }

    static func results(of jobs: Jobs<Value>, limit: Int, origin: Origin) -> Promise<[Result<Value, any Error>]> {
        run(jobs, limit: limit, losers: nil, origin: origin).mapValues(on: nil) { $0.observe() }
    }

    private static func run(_ jobs: Jobs<Value>, limit: Int, losers: Losers?, origin: Origin) -> Promise<
        [Outcome<Value>]
    > {
        guard limit >= 1 else { return Promise(error: PromiseError.badInput, origin: origin) }
        let promise = Promise<[Outcome<Value>]>(origin: origin)
        let limiter = Limiter(jobs: jobs, limit: limit, losers: losers, target: promise.box)
        promise.box.withState { $0.upstream = .junction(limiter) }
        limiter.schedulePump()
        return promise
    }

    private init(jobs: Jobs<Value>, limit: Int, losers: Losers?, target: Box<[Outcome<Value>]>) {
        self.jobs = jobs
        self.limit = limit
        self.losers = losers
        self.target = target
    }

    override func close() -> [Link] {
        stop(cancellingJobs: true)
    }

    private func schedulePump() {
        let pump: @Sendable () -> Void = { Environment.run(in: self.environment, self.pump) }
        if let hop = jobs.executor.hop { hop.dispatch(for: environment, pump) } else { pump() }
    }

    private func pump() {
        while true {
            switch state.withLock(nextAction) {
            case .start(let index): startJob(at: index)
            case .finish(let outcomes): return Drain.run(from: target.seal(.success(outcomes.compactMap { $0 })))
            case .rest: return
            }
        }
    }

    private func nextAction(_ state: inout State) -> Action {
        if state.cancelsJobs != nil || target.isMarked { return .rest }
        if state.isExhausted, state.running.isEmpty { return .finish(state.outcomes) }
        if state.isExhausted || state.running.count >= limit {
            state.isPumping = false
            return .rest
        }
        state.outcomes.append(nil)
        return .start(index: state.outcomes.count - 1)
    }

    private func startJob(at index: Int) {
        let job: Promise<Value>?
        do { job = try jobs.startNext() } catch { job = Promise(error: error, origin: target.origin) }
        guard let job else { return state.withLock { $0.isExhausted = true } }

        let link = Observer(job.box, claims: true, holds: true) { [box = job.box] in
            self.receive(box.settledOutcome, at: index)
        }
        // Firing it here, where a drain might postpone that, lets a failure stop the very next start.
        guard withExtendedLifetime(job, { job.box.enqueue(link) }) else { return _ = link.fire() }
        let cancelsJobs = state.withLock { state in
            if state.cancelsJobs == nil, state.outcomes[index] == nil { state.running[index] = link }
            return state.cancelsJobs
        }
        if let cancelsJobs { CancellationWalk.leave([link], cancelling: cancelsJobs) }
    }

    private func receive(_ outcome: Outcome<Value>, at index: Int) {
        outcome.rejection?.excuse()
        if let losers, let rejection = outcome.rejection {
            let first = target.reject(rejection.renewed())
            let cancelsJobs = losers == .cancel || target.isMarked
            CancellationWalk.leave(stop(cancellingJobs: cancelsJobs), cancelling: cancelsJobs)
            return Drain.run(from: first)
        }
        let (needsPump, _) = state.withLock { state in
            state.outcomes[index] = outcome
            defer { state.isPumping = true }
            return (!state.isPumping, state.running.removeValue(forKey: index))
        }
        if needsPump { schedulePump() }
    }

    /// Starts nothing more, and returns the links of the jobs under way.
    private func stop(cancellingJobs: Bool) -> [Link] {
        let running = state.withLock { state in
            state.cancelsJobs = state.cancelsJobs ?? cancellingJobs
            defer { state.running = [:] }
            return state.running
        }
        return running.sorted { $0.key < $1.key }.map(\.value)
    }
}
