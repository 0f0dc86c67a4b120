import Foundation
import PledgeAdapters
import TestSupport
import Testing

enum AuthError: Error { case expired, refused }

struct Page {
    let items: [String]
    let next: Int?
}

/// The server behind every recipe. A call stays open until the test answers it, or it is cancelled.
final class Service: Sendable {
    struct Call {
        let number: Int
        let name: String
        let answer: @Sendable () -> Void
    }

    struct State {
        var open: [Call] = []
        var started: [String] = []
        var answered: [String] = []
        var token = "token 1"
    }

    private let lockedState = Locked(State())

    var state: State { lockedState.withLock { $0 } }

    func reset() { lockedState.withLock { $0 = State() } }

    /// Answers the oldest open call, or the oldest with that name, and returns false if there is none.
    func answerNext(named name: String? = nil) -> Bool {
        let call = lockedState.withLock { state -> Call? in
            guard let index = state.open.firstIndex(where: { name == nil || $0.name == name }) else { return nil }
            state.answered.append(state.open[index].name)
            return state.open.remove(at: index)
        }
        call?.answer()
        return call != nil
    }

    /// Opens a call in the manner of a callback API.
    func start(_ name: String, answer: @escaping @Sendable () -> Void) -> Request {
        lockedState.withLock { state in
            state.started.append(name)
            state.open.append(Call(number: state.started.count, name: name, answer: answer))
            return Request(number: state.started.count)
        }
    }

    func call<Value>(_ name: String, _ answer: @escaping @Sendable () throws -> Value) -> Promise<Value> {
        Promise { seal in seal.onCancel(start(name) { seal.resolve(Result(catching: answer)) }.cancel) }
    }

    struct Request {
        let number: Int

        func cancel() {
            _ = api.lockedState.withLock { state in
                state.open.firstIndex { $0.number == number }.map { state.open.remove(at: $0) }
            }
        }
    }
}

extension Service {
    func logIn() -> Promise<String> { call("log in") { "ada" } }
    func profile(token: String) -> Promise<String> { call("profile") { token } }
    func loadFeed(token: String) -> Promise<[String]> { call("posts") { ["post by \(token)"] } }
    func download(_ url: URL) -> Promise<Data> { call(url.path) { Data(url.path.utf8) } }
    func isReady() -> Promise<Bool> { call("is ready") { self.state.answered.count > 2 } }

    func logIn(_ name: String) async throws -> String { try await service.logIn(name).async() }
    func user() async throws -> User { try await service.user().async() }
    func feed() async throws -> [String] { try await service.feed().async() }
    func photo(_ id: Int) async throws -> Data { try await service.photo(id).async() }
    func search(_ text: String) async throws -> [String] { try await service.search(text).async() }
    func price(_ item: String) async throws -> Double { try await call("price") { 2.5 }.async() }

    /// Knows only the users whose number is above zero.
    func users(_ ids: [Int]) async throws -> [Int: User] {
        try await call("users \(ids)") { Dictionary(uniqueKeysWithValues: ids.filter { $0 > 0 }.map { ($0, "ada") }) }
            .async()
    }

    func page(_ number: Int) async throws -> Page {
        try await call("page") { Page(items: ["item \(number)"], next: number < 3 ? number + 1 : nil) }.async()
    }

    func name(token: String) async throws -> String {
        try await call("name") {
            guard token == self.state.token else { throw AuthError.expired }
            return "ada"
        }
        .async()
    }

    /// Retires the old token as soon as it is asked, whether or not the answer is ever read. It refuses a revoked one,
    /// and the call for a stubborn one ignores cancellation.
    func refresh(_ expired: String) async throws -> String {
        if expired == "revoked" { return try await call("refresh") { throw AuthError.refused }.async() }
        let fresh = lockedState.withLock { state in
            state.token = "token \(state.started.count + 2)"
            return state.token
        }
        guard expired == "stubborn" else { return try await call("refresh") { fresh }.async() }
        return await Guarantee { resolve in _ = start("refresh") { resolve(fresh) } }.async()
    }
}

/// The calls that the manual shows in both forms, as promises.
struct PromiseService {
    func logIn(_ name: String) -> Promise<String> { api.call("log in") { name } }
    func user() -> Promise<User> { api.call("user") { "ada" } }
    func photo(_ id: Int) -> Promise<Data> { api.call("photo \(id)") { Data([UInt8(id)]) } }
    func search(_ text: String) -> Promise<[String]> { api.call("search") { [text] } }

    /// Fails twice, and then works.
    func feed() -> Promise<[String]> {
        api.call("feed") {
            guard api.state.answered.count > 2 else { throw URLError(.networkConnectionLost) }
            return ["post"]
        }
    }
}

typealias User = String
typealias Post = String

let service = PromiseService()
let api = Service()

func address(_ path: String) -> URL { URL(fileURLWithPath: path) }

func report(_ error: any Error) { Issue.record(error) }
