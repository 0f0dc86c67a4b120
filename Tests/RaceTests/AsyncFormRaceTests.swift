import PledgeAsync
import TestSupport
import Testing

/// An async form whose body cannot start until a gate has opened.
enum GatedForm: CaseIterable {
    case queue, latest, flight, cache, batcher, retry, timeout, map, resource

    typealias Body = @Sendable () async throws -> Token

    /// A call of the form, and a check that it has left its object as it found it, which may block.
    fileprivate struct Use {
        let call: Body
        var requireTidy: @Sendable () throws -> Void = {}
    }

    fileprivate func use(behind gate: Guarantee<Void>, _ body: @escaping Body) -> Use {
        let gatedBody: Body = {
            try await Promise(gate).async()
            return try await body()
        }
        switch self {
        case .queue:
            let queue = PromiseQueue(concurrently: 1)
            queue.run(on: nil) { gate }.cauterize()
            return Use(call: { try await queue.perform(id: 0) { try await body() } }) {
                try queue.idle().asPromise().wait(timeout: .seconds(60))
            }
        case .latest:
            let flight = LatestFlight()
            flight.run(on: nil) { gate }.cauterize()
            return Use(call: { try await flight.perform { try await body() } }) {
                try flight.run(on: nil) { Promise() }.wait(timeout: .seconds(60))
            }
        case .flight:
            let flight = SingleFlight<Int, Token>()
            return Use(call: { try await flight.value(for: 0) { try await gatedBody() } }) {
                try require(flight.run(0) { Promise.failure() }.testError != nil, "the flight is still there")
            }
        case .cache:
            let cache = PromiseCache<Int, Token>(lifetime: .zero)
            return Use(call: { try await cache.value(for: 0) { try await gatedBody() } }) {
                try require(cache.run(0, on: nil) { Promise.failure() }.testError != nil, "the load is still there")
            }
        case .batcher:
            let batcher = PromiseBatcher<Int, Token>(maxSize: 2, window: .zero) { try await [$0[0]: gatedBody()] }
            return Use(call: { try await batcher.value(for: 0) })
        case .retry:
            return Use(call: {
                var attempts = 0
                do {
                    return try await withRetry(attempts: 2, backoff: .constant(.nanoseconds(1))) {
                        attempts += 1
                        if attempts == 2 { return try await body() }
                        try await Promise(gate).async()
                        throw TestError()
                    }
                } catch is TestError where Task.isCancelled {
                    // A cancellation has made the first attempt the last.
                    throw CancellationError()
                }
            })
        case .timeout:
            return Use(call: { try await withTimeout(.seconds(3_600)) { try await gatedBody() } })
        case .map:
            return Use(call: {
                try await [false, true].map(concurrently: 1) { isLast -> Token? in
                    if !isLast { await gate.async() }
                    return isLast ? try await body() : nil
                }.compactMap { $0 }[0]
            })
        case .resource:
            let events = Watched<[String]>([])
            return Use(call: {
                try await withResource {
                    await gate.async()
                    events.append("open")
                } close: {
                    events.append(Task.isCancelled ? "cancelled" : "close")
                } _: {
                    try await body()
                }
            }) {
                try require(events.value, isAmong: [], ["open", "close"])
            }
        }
    }
}

extension Races {
    struct AsyncFormRaceTests {
        /// What the cancellation races with.
        enum Moment: CaseIterable {
            case theCall, theEndOfTheWait, theEndOfTheBody
        }

        @Test(arguments: GatedForm.allCases, Moment.allCases)
        func aCancelledCallerEndsOnceWithTheValueThatItsBodyReturned(form: GatedForm, moment: Moment) async throws {
            try await contest { stage in
                let entrance = Guarantee<Void>.pending()
                let gate = Guarantee<Void>.pending()
                let exit = Guarantee<Void>.pending()
                let steps = Watched<[String]>([])
                let endings = Watched<[Ending]>([])
                let use = form.use(behind: gate.guarantee) { [token = stage.token(1)] in
                    steps.append("started")
                    try await Promise(exit.guarantee).async()
                    steps.append("returned")
                    return token
                }
                let task = stage.task(into: endings) {
                    await entrance.guarantee.async()
                    steps.append("called")
                    return try await use.call()
                }
                let doors = [entrance.resolve, gate.resolve, exit.resolve]
                let raced = Moment.allCases.prefix { $0 != moment }.count
                for (index, open) in doors.enumerated() where index != raced { open(()) }
                _ = try? steps.wait("the moment") { $0.count >= raced }
                return Round({ doors[raced](()) }, { task.cancel() }) {
                    let ending = try endings.only()
                    let steps = steps.value
                    try require(steps, isAmong: ["called"], ["called", "started"], ["called", "started", "returned"])
                    // Shared work belongs to no one caller, so one who has left gets nothing from it.
                    if ![.flight, .cache, .batcher].contains(form) || ending != .cancelled {
                        try require(ending, isAmong: steps.count == 3 ? .value(1) : .cancelled)
                    }
                    try use.requireTidy()
                }
            }
        }

        @Test func aTimeoutThatMeetsTheEndOfItsBodyNeverGivesAValueThatItCutShort() async throws {
            try await contest { stage in
                let exit = Guarantee<Void>.pending()
                let endings = Watched<[Ending]>([])
                let call: @Sendable () -> Void = {
                    stage.task(into: endings) {
                        try await withTimeout(.microseconds(stage.number % 100)) {
                            try? await Promise(exit.guarantee).async()
                            return stage.token(Task.isCancelled ? 0 : 1)
                        }
                    }
                }
                return Round(call, { exit.resolve(()) }) {
                    try require(endings.only(), isAmong: .value(1), .timedOut)
                }
            }
        }

        @Test func ofRunsThatArriveTogetherOneGivesItsValueAndNoneOverlap() async throws {
            try await contest { stage in
                let flight = LatestFlight()
                let events = Watched<[String]>([])
                let endings = Watched<[Ending]>([])
                let call: @Sendable () -> Void = {
                    stage.task(into: endings) {
                        try await flight.perform {
                            events.append("start")
                            await Task.yield()
                            events.append("end")
                            return stage.token(1)
                        }
                    }
                }
                return Round(call, call) {
                    let endings = try endings.wait("both runs") { $0.count == 2 }
                    try require(endings.filter { $0 != .cancelled }, isAmong: [.value(1)], [.value(1), .value(1)])
                    try require(events.value, isAmong: ["start", "end"], ["start", "end", "start", "end"])
                }
            }
        }
    }
}

extension Stage {
    /// Runs `body` in a new task, and notes in `log` how it ends.
    @discardableResult
    func task(into log: Watched<[Ending]>, _ body: @escaping @Sendable () async throws -> Token) -> Task<Void, Never> {
        Task {
            do { log.append(Ending(.success(try await body()))) } catch { log.append(Ending(.failure(error))) }
        }
    }
}
