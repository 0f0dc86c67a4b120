import Dispatch
import Pledge

// Both are disfavoured, so that a function of the user's with this name is the one that their calls get. Swift 6.3 heeds
// that only if they have a parameter with a default. The second takes an optional so that `.seconds(10)` still prefers the first.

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
@inlinable
public func withTimeout<Output>(
    _ duration: Duration, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await run(body, within: Interval(duration))
}

/// Runs `body` on the caller's actor, and cancels it if it has not returned after `interval`, on every system. `nil` sets
/// no limit.
@_disfavoredOverload
@inlinable
public func withTimeout<Output>(
    _ interval: DispatchTimeInterval?, isolation: isolated (any Actor)? = #isolation,
    _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try await run(body, within: Interval(interval ?? .never))
}

/// Keeps the result here, so that the rest need not know its type.
@inlinable
nonisolated(nonsending) func run<Output>(
    _ body: nonisolated(nonsending) () async throws -> Output, within limit: Interval
) async throws -> Output {
    var output: Output?
    try await time({ output = try await body() }, within: limit)
    return output!
}

@usableFromInline
nonisolated(nonsending) func time(_ body: nonisolated(nonsending) () async throws -> Void, within limit: Interval)
    async throws
{
    let outer = Environment.active
    let opening = Opening.around(outer)
    if opening?.isCancelled != true { try Task.checkCancellation() }
    // Virtual time is still from before the alarm is set.
    try await holdingVirtualTime {
        let task = BodyTask()
        let clock = currentTimekeeper
        // The alarm notes its ending before it cancels, so a result that it has cut short never stands. The body notes its
        // own as it returns, so a result that was in time stands, however late the caller resumes.
        let deadline = Deadline(at: clock.now + limit, inside: outer)
        let alarm = Alarm(at: deadline.time, on: clock) { isDue in
            deadline.end(as: isDue ? .timedOut : .clockEnded)
            task.cancel()
        }
        if limit < .forever { clock.add(alarm) }
        var failure: (any Error)?
        do {
            try await task.run(on: #isolation, passesOn: { opening?.putsOff(task.cancel) != true }) {
                defer { deadline.end(as: .returned) }
                try await Environment(deadline: deadline, inside: outer).run(isolation: #isolation, body)
            }
        } catch {
            failure = error
        }
        clock.remove(alarm)
        // There is no ending if the body was skipped because the caller was cancelled.
        switch deadline.ending {
        case .returned, nil: if let failure { throw failure }
        case _ where failure == nil && Opening.isUnderWay: break
        case .timedOut: throw PromiseError.timedOut
        case .clockEnded: throw CancellationError()
        }
    }
}
