/// Which run of a `LatestFlight` may start: only the latest, once it is due, and never while an earlier one is under way.
///
/// A *listener* waits for the end of a run. The deadline and the listeners of a run that is replaced before it starts pass
/// to the run that replaces it.
struct LatestRun<Run: AnyObject, Listener> {
    private let finishesWork: Bool

    /// The latest run, until it starts, with the time by which it must be due.
    private var waiting: (run: Run, isDue: Bool, deadline: Interval, listeners: [Listener])?

    /// The run that has started and has not left.
    private var running: (run: Run, listeners: [Listener])?

    /// With `finishesWork`, the error of the latest run once that has left, so that a listener who comes late hears of it.
    private(set) var lastFailure: (any Error)?
    private var latest: ObjectIdentifier?

    init(finishesWork: Bool) {
        self.finishesWork = finishesWork
    }

    /// The run that the next will cancel.
    var replaceable: Run? { waiting?.run ?? (finishesWork ? nil : running?.run) }

    func isWaiting(_ run: Run) -> Bool { run === waiting?.run }

    /// Makes `run` the latest, to be due by `deadline` at most. Gives the run to cancel, and the deadline that holds.
    mutating func arrive(_ run: Run, dueBy deadline: Interval) -> (replaced: Run?, deadline: Interval) {
        let replaced = replaceable
        latest = ObjectIdentifier(run)
        let deadline = min(deadline, waiting?.deadline ?? deadline)
        waiting = (run, false, deadline, waiting?.listeners ?? [])
        return (replaced, deadline)
    }

    /// Notes that the debounce of `run` is over. Gives the run that starts now, if any.
    mutating func becomeDue(_ run: Run) -> Run? {
        if isWaiting(run) { waiting?.isDue = true }
        return startNext()
    }

    /// Brings the deadline forward to now. Gives the waiting run, for the caller to make due.
    mutating func hurry() -> Run? {
        waiting?.deadline = .zero
        return waiting?.run
    }

    /// Has `listener` wait for the last run and returns true, if there is one.
    mutating func add(_ listener: Listener) -> Bool {
        if waiting != nil {
            waiting?.listeners.append(listener)
        } else {
            running?.listeners.append(listener)
        }
        return waiting != nil || running != nil
    }

    /// Notes that `run` has ended, or will never begin. Gives its listeners, and the run that starts now, if any.
    mutating func leave(_ run: Run, failure: (any Error)?) -> (listeners: [Listener], next: Run?) {
        if finishesWork, latest == ObjectIdentifier(run) { lastFailure = failure }
        var listeners: [Listener]?
        if isWaiting(run) { listeners = waiting.take()?.listeners }
        if run === running?.run { listeners = running.take()?.listeners }
        return (listeners ?? [], startNext())
    }

    private mutating func startNext() -> Run? {
        guard running == nil, waiting?.isDue == true, let next = waiting.take() else { return nil }
        running = (next.run, next.listeners)
        return next.run
    }
}
