#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The errors that Pledge itself rejects with. Each one's description says what to do about it.
public enum PromiseError: Error {
    /// A callback was called with neither a value nor an error.
    case invalidCallingConvention

    /// A handler returned a promise that waits for it, or a shared load asked for one that waits for it.
    case returnedSelf

    /// An argument made no sense: an empty `race`, a limit or a size below 1, a negative span, or an invalid ``Backoff``.
    /// A ``LogEvent/badArgument(_:file:line:)`` says which.
    case badInput

    /// An error to throw from a handler to end its chain quietly, as a cancellation does.
    case cancelled

    /// The closure given to `compactMap` returned `nil`. Carries its input and the type that was wanted.
    case compactMap(any Sendable, any Any.Type)

    /// `firstValue` or `lastValue` found no element.
    case emptySequence

    /// Every input of `race(fulfilled:)` was rejected. Carries their errors in input order.
    case noWinner([any Error])

    /// The time given to `timeout` or `wait(timeout:)` ran out.
    case timedOut

    /// A ``Resolver`` was released without being used.
    case abandoned
}

extension PromiseError: CancellableError {
    /// Whether this is ``cancelled``.
    public var isCancelled: Bool { self == .cancelled }
}

extension PromiseError: Equatable {
    /// Compares the cases and ignores what they carry.
    public static func == (lhs: PromiseError, rhs: PromiseError) -> Bool {
        switch (lhs, rhs) {
        case (.invalidCallingConvention, .invalidCallingConvention), (.returnedSelf, .returnedSelf),
            (.badInput, .badInput), (.cancelled, .cancelled), (.compactMap, .compactMap),
            (.emptySequence, .emptySequence), (.noWinner, .noWinner), (.timedOut, .timedOut), (.abandoned, .abandoned):
            true
        default:
            false
        }
    }
}

extension PromiseError: CustomStringConvertible, LocalizedError {
    /// What went wrong, and what to do.
    public var description: String {
        switch self {
        case .invalidCallingConvention:
            "A callback gave neither a value nor an error. If nil is a valid result, use a promise of an optional."
        case .returnedSelf:
            "A handler returned, or a shared load asked for, work that waits for it. Look for work that depends on "
                + "itself, such as two keys whose loads ask for each other."
        case .badInput:
            "An argument is out of range. Pledge has reported which, and what it must be."
        case .cancelled:
            "The chain was cancelled. To handle this, pass policy: .allErrors to catch or recover."
        case .compactMap(let value, let type):
            "compactMap could not turn a \(Swift.type(of: value)) into a \(type). If nil is a valid result, use map."
        case .emptySequence:
            "The sequence has no such element. If that is valid, use map { $0.first } to get an optional."
        case .noWinner(let errors):
            "Every input of race(fulfilled:) failed. Look at their errors: \(errors)"
        case .timedOut:
            "The work did not finish in time. Allow it longer, or retry it."
        case .abandoned:
            "A resolver was released without being used. Fulfil or reject it on every path."
        }
    }

    /// The text of ``description``.
    public var errorDescription: String? { description }
}
