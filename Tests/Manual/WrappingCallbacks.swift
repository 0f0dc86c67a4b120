import Foundation

struct User {}

struct Request {
    func cancel() {}
}

struct Service {
    func loadUser(completion: @escaping @Sendable (User?, (any Error)?) -> Void) {}
    func upload(_ data: Data, completion: @escaping @Sendable ((any Error)?) -> Void) -> Request { Request() }
}

@MainActor protocol PickerDelegate: AnyObject {
    func pickerDidChoose(_ color: String)
    func pickerDidClose()
}

@MainActor final class Picker {
    weak var delegate: (any PickerDelegate)?

    func open() {}
    func close() {}
}

let api = Service()
