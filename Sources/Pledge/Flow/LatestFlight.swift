import Dispatch

/// Runs work of which only the latest matters, such as a search as the user types.
///
/// ```swift
/// let searches = LatestFlight(debounce: .milliseconds(300))
///
/// searches.run {
///     spinner.start()
///     return api.search(text).ensure { spinner.stop() }
/// }
/// ```
///
/// Releasing it cancels the run that is under way.
public final class LatestFlight: Sendable {
    package let debounce: Interval

    /// Keeps a body from starting before the one before it has ended.
    package let runs: JobLine

    /// Holds the latest run, until that settles.
    private let latest: Locked<CancellationScope?> = Locked(nil)

    private init(pause: Interval, file: StaticString, line: UInt) {
        debounce = pause
        runs = JobLine(
            width: 1, isQueue: false, awaited: "the end of an earlier run of the LatestFlight made at \(file):\(line)")
    }

    /// Makes an instance whose bodies start only when no newer run has come for `debounce`.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(debounce: Duration, file: StaticString = #fileID, line: UInt = #line) {
        self.init(pause: Interval(debounce), file: file, line: line)
    }

    /// Makes an instance on every system, with no debounce unless you give one.
    @_disfavoredOverload
    public convenience init(
        debounce: DispatchTimeInterval = .seconds(0), file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(pause: Interval(debounce), file: file, line: line)
    }

    /// Cancels the run before, and gives a promise of the outcome of the work that `body` starts.
    ///
    /// `body` runs as a `then` handler does, after the debounce and after all earlier work has ended. So an `ensure`
    /// inside an old body never undoes what a new one does. It is skipped if this run is cancelled first.
    public func run<U: Thenable>(
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) () throws -> U
    ) -> Promise<U.T> {
        run(PromiseHandler(isolation: isolation, body), file: file, line: line)
    }

    /// Cancels the run before, and runs `body` on `dispatcher`, or if that is `nil`, on the thread that ends its wait.
    public func run<U: Thenable>(
        on dispatcher: (any Dispatcher)?, flags: DispatchWorkItemFlags? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ body: @escaping @Sendable () throws -> U
    ) -> Promise<U.T> {
        run(PromiseHandler(on: dispatcher, flags: flags, body), file: file, line: line)
    }

    /// Cancels the latest run, if it has not settled. Later runs are not affected.
    public func cancel() {
        latest.withLock { $0 }?.cancel()
    }

    private func run<U: Thenable>(_ body: PromiseHandler<Void, U>, file: StaticString, line: UInt) -> Promise<U.T> {
        let start = Promise<Void>(origin: Origin(file: file, line: line))
        let pause = debounce > .zero ? start.delay(by: debounce, file: file, line: line) : start
        let own = Locked<AnyBox?>(nil)
        // The job is entered a moment before the result adopts it, so a cancellation may not have reached it yet.
        let job: PromiseHandler<Void, U> = body.wrapped { _, body in
            if own.withLock({ $0 })?.isMarked == true { throw CancellationError() }
            return try body(())
        }
        let result = pause.then(on: nil, file: file, line: line) { [runs] in
            runs.run(job, priority: .medium, id: nil, file: file, line: line)
        }
        own.withLock { $0 = result.box }
        supersede(with: result)
        start.box.settle(.success(()))
        return result
    }

    /// Cancels the latest run, and has the next one cancel `run`.
    package func supersede<T>(with run: Promise<T>) {
        let scope = CancellationScope()
        run.cancelled(with: scope)
        latest.replace(with: scope)?.cancel()
    }
}
