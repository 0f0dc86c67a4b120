import Foundation
import Pledge

nonisolated struct Service {
    func photo(_ id: Int) async throws -> Data { Data() }
    func loadFeed(token: String) -> Promise<[String]> { .never }
}

nonisolated struct Request {
    func cancel() {}
}

func legacyLogIn(completion: @escaping @Sendable (String?, (any Error)?) -> Void) -> Request { Request() }

nonisolated let api = Service()
