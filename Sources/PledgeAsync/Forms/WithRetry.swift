import Dispatch
import Pledge

/// Calls `body` in the calling task until it returns a value, up to `attempts` times.
///
/// ```swift
/// let feed = try await withRetry(attempts: 3, backoff: .exponential(.seconds(1))) { try await api.feed() }
/// ```
///
/// A cancelled task makes no more attempts, and a cancellation is never retried, whoever caused it.
///
/// - Parameters:
///   - attempts: The most calls to make. Below 1, this throws `PromiseError.badInput`.
///   - backoff: The wait between attempts.
///   - shouldRetry: Whether an error is worth another attempt.
///   - file: The file for traces to name.
///   - line: The line for traces to name.
///   - isolation: The caller's actor, on which `body` runs.
///   - body: One attempt.
/// - Returns: The first value.
/// - Throws: The last error, or `CancellationError` if the task is cancelled between attempts.
@_disfavoredOverload  // So that a function of the user's with this name is the one that their calls get.
public func withRetry<Output>(
    attempts: Int, backoff: Backoff = .constant(DispatchTimeInterval.seconds(0)),
    if shouldRetry: @escaping @Sendable (any Error) -> Bool = { _ in true }, file: StaticString = #fileID,
    line: UInt = #line, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    let policy = RetryPolicy(attempts: attempts, backoff: backoff, shouldRetry: shouldRetry)
    guard policy.isValid else { throw PromiseError.badInput }
    return try await holdingVirtualTime(on: isolation) {
        var attempt = 0
        while true {
            try Task.checkCancellation()
            attempt += 1
            do {
                return try await body()
            } catch {
                guard !Task.isCancelled, let wait = try policy.wait(after: attempt, failedWith: error) else {
                    throw error
                }
                if wait > .zero {
                    try await sleep(for: wait, file: file, line: line, isolation: isolation)
                } else {
                    await Task.yield()
                }
            }
        }
    }
}
