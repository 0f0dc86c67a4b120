/// Something that Pledge tells you through ``Configuration/logHandler``. The description says what to do.
///
/// Later releases may add cases, so a `switch` needs a `default`.
#if hasAttribute(nonexhaustive)
    @nonexhaustive
#endif
public enum LogEvent: Sendable {
    /// A rejection was freed without anyone having looked at it. Carries the place where its chain began.
    case unhandledRejection(any Error, file: String, line: UInt)

    /// A resolver was released without being used. Carries the place where it was made.
    case abandonedResolver(file: String, line: UInt)

    /// A consumer arrived at a promise that was cancelled because all its earlier consumers had left.
    /// Carries the place where that promise's chain began.
    case lateConsumer(file: String, line: UInt)

    /// `wait()` is blocking the main queue.
    case waitOnMainThread

    /// `hang(_:)` was called from a block on the main queue, whose other blocks cannot run until it returns.
    case hangInsideMainQueue

    /// A chain that ends in `cauterize()` was rejected.
    case cauterized(any Error)

    /// A promise that was given a label with `log(_:)` has settled.
    case settled(label: String, result: Result<any Sendable, any Error>, duration: Duration)
}

extension LogEvent: CustomStringConvertible {
    /// The message that the default log handler prints.
    public var description: String {
        switch self {
        case .unhandledRejection(let error, let file, let line):
            "The chain that began at \(file):\(line) was rejected and nobody looked: \(error). End it with catch."
        case .abandonedResolver(let file, let line):
            "The resolver made at \(file):\(line) was released without being used. "
                + "Resolve it on every path, or use Promise.never to stay pending on purpose."
        case .lateConsumer(let file, let line):
            "The promise from \(file):\(line) was cancelled when its last consumer left, and now has a new one. "
                + "To keep a promise for later consumers, store its shielded()."
        case .waitOnMainThread:
            "wait() is blocking the main queue, and never returns if a handler needs that queue. "
                + "Use try await promise.async(), or hang(promise) in a command-line tool."
        case .hangInsideMainQueue:
            "hang(_:) was called from a block on the main queue, and never returns if a handler needs that queue. "
                + "Use try await promise.async(), or call hang from synchronous top-level code."
        case .cauterized(let error):
            "A cauterized chain was rejected: \(error). Use catch to handle the error."
        case .settled(let label, .success(let value), let duration):
            "\(label): fulfilled after \(duration) with \(value)"
        case .settled(let label, .failure(let error), let duration):
            "\(label): \(error.isCancelled ? "cancelled" : "rejected") after \(duration) with \(error)"
        }
    }
}
