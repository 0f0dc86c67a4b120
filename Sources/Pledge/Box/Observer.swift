/// A link that calls a closure once its source is sealed, and feeds no box.
final class Observer: Link, @unchecked Sendable {  // Sound: adds only constants.
    private let body: ContextualClosure

    init(of source: AnyBox, claims: Bool, _ body: @escaping @Sendable () -> Void) {
        self.body = ContextualClosure(body)
        super.init(source: source, claims: claims, isWay: false, keepsOrder: true)
    }

    override func fire() -> Delivery {
        body.call()
        return nil
    }
}

extension AnyBox {
    /// Calls `body` once the box is sealed, which includes being discarded. Only an observer that `claims` is a consumer.
    @usableFromInline
    package final func observe(claims: Bool, _ body: @escaping @Sendable () -> Void) {
        Observer(of: self, claims: claims, body).attach()
    }
}
