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
/// It always waits for `body`, so work that ignores cancellation makes it late. A value that comes after the time has run
/// out is dropped, as the cancellation may have cut it short; store inside `body` whatever must not be lost. While
/// `withResource` is opening, such a value is returned, so that it is closed. Durations are treated as in `after`.
///
/// `body` has a task of its own, with the caller's task-locals and priority, but not its task executor preference.
///
/// - Throws: `PromiseError.timedOut` if the time ran out before `body` returned, and otherwise what `body` throws.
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

/// Whichever came first of the body's return and its alarm.
private enum Ending {
    case returned, timedOut

    /// The alarm rang early, as its virtual clock ended. That is a cancellation and no timeout.
    case clockEnded
}

private func run<Output>(
    _ body: nonisolated(nonsending) () async throws -> Output, on isolation: isolated (any Actor)?,
    within limit: Interval
) async throws -> Output {
    try Task.checkCancellation()
    let task = BodyTask()
    // The alarm notes its ending before it cancels, so a result that it has cut short never stands. The body notes its own
    // as it returns, so a result that was in time stands, however late the caller resumes.
    let ending = Locked<Ending?>(nil)
    let result: Result<Output, any Error>
    do {
        // Virtual time is still from before the alarm is set.
        let output = try await holdingVirtualTime(on: isolation) {
            let alarm = Alarm(after: limit, on: currentTimekeeper) { isDue in
                ending.withLock { $0 = $0 ?? (isDue ? .timedOut : .clockEnded) }
                task.cancel()
            }
            if limit < .forever { alarm.timekeeper.add(alarm) }
            defer { alarm.timekeeper.remove(alarm) }
            return try await task.run(on: isolation) {
                defer { ending.withLock { $0 = $0 ?? .returned } }
                return try await body()
            }
        }
        result = .success(output)
    } catch {
        result = .failure(error)
    }
    // There is no ending if the body was skipped because the caller was cancelled.
    switch (ending.withLock { $0 }, result) {
    case (.returned, _), (nil, _): return try result.get()
    case (_, .success(let output)) where Opening.isUnderWay: return output
    case (.timedOut, _): throw PromiseError.timedOut
    case (.clockEnded, _): throw CancellationError()
    }
}
