import Pledge

/// A resolver for an observer to hold. What it observes may be freed without ever firing, which is no fault: the promise
/// is then abandoned without a report.
final class QuietResolver<T: Sendable>: Sendable {
    let resolver: Resolver<T>

    init(_ resolver: Resolver<T>) {
        self.resolver = resolver
    }

    deinit {
        resolver.reject(PromiseError.abandoned)
    }
}

extension Guarantee {
    /// Gives a guarantee of the value of a one-shot observation. If that ends without one, the guarantee is abandoned,
    /// which is reported with `file` and `line`.
    convenience init(observation: Promise<T>, file: StaticString, line: UInt) {
        self.init(file: file, line: line) { resolve in _ = observation.done(on: nil, resolve) }
    }
}
