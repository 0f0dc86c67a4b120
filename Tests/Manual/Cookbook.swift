import Foundation
import Pledge

enum AuthError: Error { case expired, refused }

struct Page {
    let items: [String]
    let next: Int?
}

nonisolated struct Account: Decodable {
    let postsURL: URL
}

nonisolated struct Post: Decodable {}

nonisolated struct Service {
    func refresh(_ token: String) async throws -> String { token }
    func search(_ text: String) async throws -> [String] { [] }
    func page(_ number: Int) async throws -> Page { throw CancellationError() }
    func price(_ item: String) async throws -> Double { 0 }
    func write(_ text: String, to name: String, completion: @escaping @Sendable ((any Error)?) -> Void) {}
    func save(_ text: String) async throws {}
    func links(at url: URL) async throws -> [URL] { [] }
    func download(_ url: URL) -> Promise<Data> { .never }
}

@MainActor protocol PickerDelegate: AnyObject {}

@MainActor final class Picker {
    weak var delegate: (any PickerDelegate)?

    func open() {}
    func close() {}
}

nonisolated let api = Service()

func report(_ error: any Error) {}
