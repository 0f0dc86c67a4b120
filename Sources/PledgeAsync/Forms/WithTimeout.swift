import Dispatch
import Pledge

// Both are disfavoured, so that a function of the user's with this name is the one that their calls get. The second takes
// an optional so that `.seconds(10)` still prefers the first.

/// Runs `body` on the caller's actor, and cancels it if it has not returned after `duration`.
///
/// ```swift
/// let user = try await withTimeout(.seconds(10)) { try await api.user() }
/// ```
///
/// It always waits for `body`, so work that ignores cancellation makes it late, and a value that `body` still returns is
/// returned. Durations are treated as in `after`.
///
/// - Throws: `PromiseError.timedOut` if `body` throws after the time has run out, and otherwise what `body` throws.
@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
@_disfavoredOverload
public func withTimeout<Output>(
    _ duration: Duration, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await run(body, on: isolation, within: Interval(duration))
}

/// Runs `body` on the caller's actor, and cancels it if it has not returned after `interval`, on every system. `nil` sets
/// no limit.
@_disfavoredOverload
public func withTimeout<Output>(
    _ interval: DispatchTimeInterval?, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await run(body, on: isolation, within: Interval(interval ?? .never))
}

private func run<Output>(
    _ body: nonisolated(nonsending) () async throws -> Output, on isolation: isolated (any Actor)?,
    within limit: Interval
) async throws -> Output {
    try Task.checkCancellation()
    let child = ChildTask()
    let hasTimedOut = Locked(false)
    do {
        // The body holds virtual time still from before the alarm is set.
        return try await AsyncBody(hasDeadline: limit < .forever).run(on: isolation) {
            // An alarm rings early only when its virtual clock ends, which is a cancellation and no timeout.
            let alarm = Alarm(after: limit, on: currentTimekeeper) { isDue in
                hasTimedOut.withLock { $0 = isDue }
                child.cancel()
            }
            if limit < .forever { alarm.timekeeper.add(alarm) }
            defer { alarm.timekeeper.remove(alarm) }
            return try await child.run(on: isolation, body)
        }
    } catch {
        guard child.isCancelled, !Task.isCancelled, hasTimedOut.withLock({ $0 }) else { throw error }
        throw PromiseError.timedOut
    }
}
