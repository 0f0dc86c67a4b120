import Foundation
import Pledge

struct User {
    let name: String
}

protocol API: Sendable {
    func logIn(completion: @escaping @Sendable (String?, (any Error)?) -> Void)
    func profile(token: String) -> Promise<User>
    func avatar(token: String) -> Promise<Data>
}

var api: any API { fatalError("This file is compiled, never run.") }

func show(_ user: User, _ avatar: Data) {}
