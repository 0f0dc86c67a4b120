import Foundation
import PledgeAdapters
import TestSupport

/// A value or an error that is counted while it lives.
final class Token: Error {
    let number: Int
    private let live: Watched<Int>

    fileprivate init(_ number: Int, live: Watched<Int>) {
        (self.number, self.live) = (number, live)
        live.update { $0 += 1 }
    }

    deinit {
        live.update { $0 -= 1 }
    }
}

/// How a promise ended.
enum Ending: Equatable {
    case value(Int)
    case error(Int)
    case cancelled
    case abandoned
    case timedOut
    case other(String)

    init(_ result: Result<Token, any Error>) {
        self =
            switch result {
            case .success(let token): .value(token.number)
            case .failure(let token as Token): .error(token.number)
            case .failure(is CancellationError): .cancelled
            case .failure(PromiseError.abandoned): .abandoned
            case .failure(PromiseError.timedOut): .timedOut
            case .failure(let error): .other("\(error)")
            }
    }
}

extension Promise<Token> {
    var ending: Ending? { result.map(Ending.init) }
}

extension Work<Token> {
    /// Requires that the work has ended, and that its hook ran once if it was cancelled and otherwise never.
    func requireEnded(file: StaticString = #fileID, line: UInt = #line) throws {
        try require(promise.isResolved, "the work was left running", file: file, line: line)
        try require(stopCount, isAmong: promise.ending == .cancelled ? 1 : 0, file: file, line: line)
    }
}

/// What a round is built from.
struct Stage: Sendable {
    /// The number of the round, by which a race may vary.
    let number: Int
    let live: Watched<Int>

    func token(_ number: Int = 0) -> Token { Token(number, live: live) }

    /// The choice for this round, which takes each in turn.
    func choose<Choice>(_ choices: Choice...) -> Choice { choices[number % choices.count] }

    /// Gives up the core in some rounds, so that a handler is overtaken even where only one core is free.
    /// On a busy machine that costs a whole time slice, so a long run does it only at first.
    func stumble() {
        if number < 200, number % 7 == 0 { sched_yield() }
    }

    /// Adds a consumer that holds a token and notes in `log` what it sees. Cancelling the result makes it leave.
    @discardableResult
    func observe(_ promise: Promise<Token>, into log: Watched<[Ending]>) -> Promise<Token> {
        promise.tap(on: nil) { [token = token()] result in withExtendedLifetime(token) { log.append(Ending(result)) } }
    }

    /// Awaits `promise` in a new task, starting on this thread where the system allows.
    @discardableResult
    func awaiting(_ promise: Promise<Token>, into log: Watched<[Ending]>) -> Task<Void, Never> {
        let body: @Sendable () async -> Void = {
            do { log.append(Ending(.success(try await promise.async()))) } catch { log.append(Ending(.failure(error))) }
        }
        guard #available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *) else { return Task(operation: body) }
        return Task.immediate(operation: body)
    }
}

/// A move that only lets go of `object`.
func dropping(_ object: some Sendable) -> @Sendable () -> Void {
    { withExtendedLifetime(object) {} }
}
