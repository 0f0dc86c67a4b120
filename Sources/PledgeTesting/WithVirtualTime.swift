@_exported import Pledge

/// Runs `body` with a clock that moves only when you advance it.
///
/// ```swift
/// await withVirtualTime { clock in
///     let feed = loadFeed().timeout(.seconds(30))
///     await clock.advance(by: .seconds(30))
///     #expect(feed.error as? PromiseError == .timedOut)
/// }
/// ```
///
/// The clock serves `after`, `delay`, `timeout`, `retry` and `log` in `body`, in the handlers of chains built there, and
/// in the tasks that those start. Other tests are not affected. Timers that are left when `body` ends are cancelled,
/// so their chains clean up and are freed.
///
/// This clock does not wait for requests. A promise that is awaited while nothing happens for ten seconds is reported.
@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
public func withVirtualTime<Output>(
    isolation: isolated (any Actor)? = #isolation, _ body: (VirtualClock) async throws -> Output
) async rethrows -> Output {
    let clock = VirtualClock(timekeeper: VirtualTimekeeper(grace: .zero))
    return try await clock.run(patience: .seconds(10), cancelsStalls: false, isolation: isolation, body)
}

/// Runs `body` with a clock that can move by itself, waits for requests, and ends a test that waits for nothing.
///
/// ```swift
/// try await withVirtualTime(advancing: .automatically) { clock in
///     let feed = try await loadFeedWithRetries().async()
///     #expect(clock.elapsed == .seconds(3))
/// }
/// ```
///
/// In all else it is like ``withVirtualTime(isolation:_:)``.
///
/// - Parameters:
///   - advancing: What moves the clock.
///   - grace: The most real time for which the clock waits for one request, or for a promise that is
///     `holdingVirtualTime()`. A negative duration counts as zero.
///   - patience: The real time for which nothing must happen before each awaited promise is reported, and its await
///     cancelled.
///   - isolation: The actor that `body` runs on.
///   - body: The test.
/// - Returns: What `body` returns.
/// - Throws: What `body` throws, with ``VirtualClock/Stall`` in place of the cancellation of a stalled await.
@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
public func withVirtualTime<Output>(
    advancing: VirtualClock.Advancing, grace: Duration = .seconds(5), patience: Duration = .seconds(10),
    isolation: isolated (any Actor)? = #isolation, _ body: (VirtualClock) async throws -> Output
) async rethrows -> Output {
    let clock = VirtualClock(timekeeper: VirtualTimekeeper(grace: Interval(grace)))
    do {
        return try await clock.run(patience: patience, cancelsStalls: true, isolation: isolation) { clock in
            guard advancing == .automatically else { return try await body(clock) }
            return try await clock.runAutomatically(isolation: isolation, body)
        }
    } catch {
        let traces = clock.timekeeper.waits.brokenOff
        throw error is CancellationError && !traces.isEmpty ? VirtualClock.Stall(traces: traces) : error
    }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension VirtualClock {
    fileprivate func run<Output>(
        patience: Duration, cancelsStalls: Bool, isolation: isolated (any Actor)?,
        _ body: (VirtualClock) async throws -> Output
    ) async rethrows -> Output {
        let watch = startWatch(patience: Interval(patience), cancels: cancelsStalls)
        defer {
            watch.cancel()
            timekeeper.end()
        }
        return try await Environment(timekeeper: timekeeper).run(isolation: isolation) { try await body(self) }
    }

    /// Runs `body` as work under the clock, which therefore stands still until it suspends.
    fileprivate func runAutomatically<Output>(
        isolation: isolated (any Actor)?, _ body: (VirtualClock) async throws -> Output
    ) async rethrows -> Output {
        try await withTaskExecutorPreference(timekeeper.taskExecutor(isAwaited: false), isolation: isolation) {
            // The preference holds from the next suspension on.
            await Task.yield()
            let driver = startDriver()
            defer { driver.cancel() }
            return try await body(self)
        }
    }

    // These tasks belong to no actor. They have the test's task-locals, so its framework knows whose issues they record.

    private func startWatch(patience: Interval, cancels: Bool) -> Task<Void, any Error> {
        Task { try await timekeeper.waits.watch(timekeeper.activity, patience: patience, cancels: cancels) }
    }

    private func startDriver() -> Task<Void, Never> {
        Task { await timekeeper.advanceAutomatically() }
    }
}
