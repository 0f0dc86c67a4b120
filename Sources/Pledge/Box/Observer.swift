/// A link that calls a closure once its source is sealed, and feeds no box.
package class Observer: Link, @unchecked Sendable {  // Sound: adds only constants.
    private let context: Context? = .current
    private let body: @Sendable () -> Void

    init(of source: AnyBox, claims: Bool, _ body: @escaping @Sendable () -> Void) {
        self.body = body
        super.init(source: source, claims: claims, holds: false, keepsOrder: true)
    }

    override func fire() -> Delivery {
        Context.run(in: context, body)
        return nil
    }
}

extension AnyBox {
    /// Calls `body` once the box is sealed, which includes being discarded. Only an observer that `claims` is a consumer.
    @usableFromInline
    package final func observe(claims: Bool, _ body: @escaping @Sendable () -> Void) {
        Observer(of: self, claims: claims, body).attach()
    }

    /// Calls `body` once the box has ended, behind the links that it has already.
    @usableFromInline
    package final func whenEnded(_ body: @escaping @Sendable () -> Void) {
        observe(claims: false) {
            guard let remainder = self.remainder else { return body() }
            remainder.whenEnded(body)
        }
    }
}
