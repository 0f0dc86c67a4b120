import Foundation
import Observation
import Pledge

#if canImport(Combine)
    import Combine

    @MainActor let queries = PassthroughSubject<String, Never>()
#endif

extension Notification.Name {
    static let didLogIn = Notification.Name("didLogIn")
}

struct API {
    func loadUserName() -> Promise<String> { .value("ada") }
    func search(_ query: String) async throws -> [String] { [query] }
}

@MainActor @Observable
final class Session {
    var userName = ""
}

let api = API()
let connectionStates = AsyncStream<String> { $0.finish() }
@MainActor let session = Session()

func show(_ text: String) { print(text) }
func report(_ error: any Error) { print(error) }
