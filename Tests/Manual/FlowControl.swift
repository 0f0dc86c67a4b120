import Foundation
import Pledge

struct User {}

nonisolated struct AsyncService {
    func user() async throws -> User { throw CancellationError() }
    func users(_ ids: [Int]) async throws -> [Int: User] { [:] }
    func feed() async throws -> [String] { [] }
    func photo(_ id: Int) async throws -> Data { Data() }
    func search(_ text: String) async throws -> [String] { [] }
    func logIn(_ name: String) async throws -> String { name }
    func page(_ url: URL) async throws -> Data { Data() }
    func save(_ text: String) async throws {}
    func connect() async throws -> AsyncService { self }
    func names() async throws -> [String] { [] }
    func close() async {}
}

nonisolated struct PromiseService {
    func user() -> Promise<User> { .never }
    func feed() -> Promise<[String]> { .never }
    func photo(_ id: Int) -> Promise<Data> { .never }
    func search(_ text: String) -> Promise<[String]> { .never }
    func logIn(_ name: String) -> Promise<String> { .never }
    func connect() -> Promise<PromiseService> { .never }
    func names() -> Promise<[String]> { .never }
    func close() -> Guarantee<Void> { Guarantee() }
}

struct Output {
    func write(_ data: Data) throws {}
}

nonisolated let api = AsyncService()
nonisolated let service = PromiseService()
let id = 1
let ids = [1]
let name = ""
let text = ""
let url = URL(fileURLWithPath: "/")
let output = Output()
