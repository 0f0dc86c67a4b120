struct Request: Sendable {
    func cancel() {}
}

func legacyLoad(_ path: String, completion: @escaping @Sendable (String?, (any Error)?) -> Void) -> Request {
    Request()
}
