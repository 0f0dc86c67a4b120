/// Which run of a `LatestFlight` may start: only the latest, once it is due, and never while an earlier one is under way.
struct LatestRun<Run: AnyObject> {
    /// The run that the next will replace, until it leaves.
    private(set) var latest: Run?

    /// Whether that is past its debounce, and has not started.
    private var isDue: Bool = false

    /// The run that has started and has not left.
    private var running: Run?

    init() {}

    /// Makes `run` the latest, and gives the one before for the caller to cancel.
    mutating func arrive(_ run: Run) -> Run? {
        defer { latest = run }
        isDue = false
        return latest
    }

    /// Notes that the debounce of `run` is over. Gives the run that starts now, if any.
    mutating func becomeDue(_ run: Run) -> Run? {
        guard run === latest else { return nil }
        isDue = true
        return startNext()
    }

    /// Notes that `run` has ended, or will never begin. Gives the run that starts now, if any.
    mutating func leave(_ run: Run) -> Run? {
        if run === running { running = nil }
        if run === latest {
            latest = nil
            isDue = false
        }
        return startNext()
    }

    private mutating func startNext() -> Run? {
        guard isDue, running == nil else { return nil }
        isDue = false
        running = latest
        return running
    }
}
