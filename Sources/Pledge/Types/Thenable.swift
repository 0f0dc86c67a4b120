/// Something that will have a value, or fail to: a ``Promise`` or a ``Guarantee``.
///
/// Extend this protocol to write an operator for both, or constrain on it to accept both. To conform a type of your own,
/// implement ``pipe(to:)`` and ``result``.
public protocol Thenable<T>: AnyObject, Sendable {
    /// The type of the value.
    associatedtype T: Sendable

    /// Calls `body` once with the result, on the thread that settles it, or at once if it has settled.
    ///
    /// This is a consumer that never leaves: the work is not cancelled when the other consumers do.
    func pipe(to body: @escaping @Sendable (Result<T, any Error>) -> Void)

    /// The result, or `nil` while pending. Reading a failure here counts as handling it.
    var result: Result<T, any Error>? { get }

    /// The value, or `nil` unless fulfilled.
    var value: T? { get }

    /// Whether there is no result yet.
    var isPending: Bool { get }

    /// The same work as a promise, with no step in between. For a guarantee, that promise ignores `cancel()`.
    func asPromise() -> Promise<T>
}

extension Thenable {
    /// The value, or `nil` unless fulfilled.
    public var value: T? { try? result?.get() }

    /// The error, or `nil` unless rejected. Reading it counts as handling it.
    public var error: (any Error)? {
        if case .failure(let error) = result { error } else { nil }
    }

    /// Whether there is no result yet.
    public var isPending: Bool { result == nil }

    /// Whether there is a result.
    public var isResolved: Bool { !isPending }

    /// Whether the result is a value.
    public var isFulfilled: Bool { value != nil }

    /// Whether the result is an error. Finding that it is counts as handling it.
    public var isRejected: Bool { error != nil }

    /// A new promise that ``pipe(to:)`` settles.
    public func asPromise() -> Promise<T> {
        Promise { seal in pipe { seal.resolve($0) } }
    }
}

/// A thenable that can fail, and so has `catch`, `recover` and `ensure`.
public protocol CatchMixin<T>: Thenable {}
