import Foundation

nonisolated struct Service {
    func photo(_ id: Int) async throws -> Data { Data() }
}

nonisolated let api = Service()
