#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// An error of yours that can stand for cancellation, so that `catch` and `recover` skip it.
public protocol CancellableError: Error {
    /// Whether this error means that the work was cancelled, not that it failed.
    var isCancelled: Bool { get }
}

extension Error {
    /// Whether this error means that the work was cancelled, not that it failed.
    ///
    /// True for `CancellationError`, `URLError.cancelled`, `CocoaError.userCancelled`, ``PromiseError/cancelled``, and a
    /// ``CancellableError`` that says so.
    public var isCancelled: Bool {
        let kind = type(of: self as any Error)
        if kind == CancellationError.self { return true }
        if let error = self as? any CancellableError { return error.isCancelled }
        if isCancelledRequest { return true }
        if _code == CocoaError.userCancelled.rawValue { return _domain == CocoaError.errorDomain }
        // Linux hides the code of a `CocoaError`, and casts any `NSError` to one.
        return kind == CocoaError.self && (self as? CocoaError)?.code == .userCancelled
    }

    /// Whether this is `URLError.cancelled`. That and `NSError` are in the part of Foundation that this module does not
    /// link, but every error has a domain and a code.
    var isCancelledRequest: Bool { _code == -999 && _domain == "NSURLErrorDomain" }
}

/// Which errors `catch` and `recover` handle.
public enum CatchPolicy: Sendable {
    /// Every error, cancellation included.
    case allErrors

    /// Every error but a cancellation that someone asked for.
    case allErrorsExceptCancellation
}
