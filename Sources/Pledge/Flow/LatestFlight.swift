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
    private let debounce: Interval
    private let runs: Runs = Locked(LatestRun())

    /// What a run that is due waits for. It has no hooks, so all runs can share it.
    private let earlierRun: Producer

    private init(pause: Interval, file: StaticString, line: UInt) {
        let name = "the end of an earlier run of the LatestFlight made at \(file):\(line)"
        debounce = pause
        earlierRun = Producer(Activity(name: name, cause: ObjectIdentifier(runs)))
    }

    deinit {
        cancel()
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
        runs.withLock { $0.latest }?.cancel()
    }

    private func run<U: Thenable>(_ body: PromiseHandler<Void, U>, file: StaticString, line: UInt) -> Promise<U.T> {
        let origin = Origin(file: file, line: line)
        let turn = Promise<Void>(origin: debounce > .zero ? origin.with(.delay) : origin)
        turn.box.begin(waitingFor: .work)
        let run = Run(in: runs, at: origin, gate: .promise(turn.box))
        let result = run.run(body, after: turn, file: file, line: line)
        run.begin(after: debounce, behind: earlierRun) { result.cancel() }
        return result
    }

    /// Cancels the run before, and gives the ticket of an async caller. A later run calls `cancel` to stop this one's closure.
    package func enterTask(at origin: Origin, cancel: @escaping @Sendable () -> Void) -> Ticket {
        let suspension = Suspension(at: debounce > .zero ? origin.with(.delay) : origin)
        let run = Run(in: runs, at: origin, gate: .task(suspension))
        run.begin(after: debounce, behind: earlierRun) {
            cancel()
            suspension.callOff()
        }
        return run
    }
}
