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
/// Releasing it cancels the latest run, or with `finishesWork` starts that now.
public final class LatestFlight: Sendable {
    private let debounce: Interval
    private let maxWait: Interval
    private let finishesWork: Bool
    private let runs: Runs

    /// What a run that is due waits for. It has no hooks, so all runs can share it.
    private let earlierRun: Producer

    private init(_ debounce: Interval, _ maxWait: Interval, _ finishesWork: Bool, _ file: StaticString, _ line: UInt) {
        let name = "the end of an earlier run of the LatestFlight made at \(file):\(line)"
        self.debounce = debounce
        self.maxWait = maxWait
        self.finishesWork = finishesWork
        runs = Locked(LatestRun(finishesWork: finishesWork))
        earlierRun = Producer(Activity(name: name, cause: ObjectIdentifier(runs)))
    }

    deinit {
        if finishesWork { hurry() } else { cancel() }
    }

    /// Makes an instance whose bodies start only when no newer run has come for `debounce`.
    ///
    /// New runs put off a start for at most `maxWait`. With `finishesWork`, as for saving, only a later run stops one from
    /// `run` or `enqueue`, and only before it begins.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init(
        debounce: Duration, maxWait: Duration? = nil, finishesWork: Bool = false, file: StaticString = #fileID,
        line: UInt = #line
    ) {
        self.init(Interval(debounce), maxWait.map(Interval.init) ?? .forever, finishesWork, file, line)
    }

    /// Makes an instance on every system, with no debounce unless you give one.
    @_disfavoredOverload
    public convenience init(
        debounce: DispatchTimeInterval = .seconds(0), maxWait: DispatchTimeInterval = .never,
        finishesWork: Bool = false,
        file: StaticString = #fileID, line: UInt = #line
    ) {
        self.init(Interval(debounce), Interval(maxWait), finishesWork, file, line)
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
    ///
    /// With `finishesWork` this does nothing: to drop a run that has not begun, replace it with an empty one.
    public func cancel() {
        if !finishesWork { runs.withLock { $0.replaceable }?.cancel() }
    }

    /// Ends the debounce now, and gives a promise of the latest run's end, with its error.
    ///
    /// If a later run replaces that one before it begins, it has no debounce either, and the promise is of its end. If it
    /// has ended already, the promise is fulfilled, or with `finishesWork` still gives its error. Cancelling it stops no run.
    @discardableResult
    public func flush(file: StaticString = #fileID, line: UInt = #line) -> Promise<Void> {
        let (end, resolver) = Promise<Void>.pending(file: file, line: line)
        resolver.listens(for: "the end of a LatestFlight's run")
        let (isListening, lastFailure) = runs.withLock { ($0.add(resolver), $0.lastFailure) }
        if isListening { hurry() } else { resolver.end(with: lastFailure) }
        return end
    }

    private func hurry() {
        runs.withLock { $0.hurry() }?.becomeDue()
    }

    private func run<U: Thenable>(_ body: PromiseHandler<Void, U>, file: StaticString, line: UInt) -> Promise<U.T> {
        let origin = Origin(file: file, line: line)
        let turn = Promise<Void>(origin: debounce > .zero ? origin.with(.delay) : origin)
        turn.box.begin(waitingFor: .work)
        let run = Run(in: runs, behind: earlierRun, at: origin, gate: .promise(turn.box))
        let result = run.run(body, after: turn, file: file, line: line)
        let given = finishesWork ? result.shielded(file: file, line: line) : result
        run.begin(after: debounce, maxWait: maxWait) { result.cancel() }
        return given
    }

    /// Cancels the run before, and gives the ticket of an async caller. A later run calls `cancel` to stop this one's closure.
    package func enterTask(at origin: Origin, cancel: @escaping @Sendable () -> Void) -> Ticket {
        let suspension = Suspension(at: debounce > .zero ? origin.with(.delay) : origin)
        let run = Run(in: runs, behind: earlierRun, at: origin, gate: .task(suspension))
        run.begin(after: debounce, maxWait: maxWait) {
            cancel()
            suspension.callOff()
        }
        return run
    }
}
