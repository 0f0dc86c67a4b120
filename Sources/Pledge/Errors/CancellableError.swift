import Foundation

/// An error of yours that can stand for cancellation, so that `catch` and `recover` skip it.
public protocol CancellableError: Error {
    /// Whether this error means that the work was cancelled, not that it failed.
    var isCancelled: Bool { get }
}

extension Error {
    /// Whether this error means that the work was cancelled, not that it failed.
    ///
    /// True for `CancellationError`, `URLError.cancelled`, `CocoaError.userCancelled`, ``PromiseError/cancelled``,
    /// ``PromiseError/abandoned``, and a ``CancellableError`` that says so.
    public var isCancelled: Bool {
        switch self {
        case is CancellationError: true
        case let error as any CancellableError: error.isCancelled
        case let error as URLError: error.code == .cancelled
        case let error as CocoaError: error.code == .userCancelled
        default: false
        }
    }
}

/// Which errors `catch` and `recover` handle.
public enum CatchPolicy: Sendable {
    /// Every error, cancellation included.
    case allErrors

    /// Every error but those whose `isCancelled` is true.
    case allErrorsExceptCancellation

    func covers(_ error: any Error) -> Bool {
        self == .allErrors || !error.isCancelled
    }
}
