/// An error that knows whether another attempt could succeed, and when. An error that does not conform is retriable.
///
/// ```swift
/// extension APIError: RetriableError {
///     var isRetriable: Bool { self != .notFound }
///     var retryAfter: Double? { nil }
/// }
/// ```
///
/// Retries without an `if:` stop at an error that is not retriable, and a cache gives no old value in its place.
public protocol RetriableError: Error {
    /// Whether the same work could succeed later.
    var isRetriable: Bool { get }

    /// The seconds to wait before that, if the server has said.
    var retryAfter: Double? { get }
}

extension Error {
    var mayBeRetried: Bool { (self as? any RetriableError)?.isRetriable ?? true }
}
