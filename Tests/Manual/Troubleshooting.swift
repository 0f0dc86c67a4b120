import Pledge

struct User {
    let name: String
}

protocol API: Sendable {
    func logIn() -> Promise<String>
    func profile(token: String) -> Promise<User>
    func translate(_ text: String) async throws -> String
}

var api: any API { fatalError("This file is compiled, never run.") }
