import Observation
import Pledge

struct API {
    func upload(_ name: String) -> Promise<String> { .value(name) }
    func refreshSession(completion: @escaping @Sendable () -> Void) { completion() }
}

@MainActor @Observable
final class Cart {
    var total = 0
}

let api = API()
@MainActor let cart = Cart()

func show(_ value: Any) { print(value) }
func report(_ error: any Error) { print(error) }
