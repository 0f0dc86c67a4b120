extension LatestFlight {
    /// The machine of a flight, which its runs keep after it has been released.
    typealias Runs = Locked<LatestRun<Run>>

    /// One run, of either form.
    final class Run: Ticket, @unchecked Sendable {  // Sound: the variables are set before it is shared.
        private let runs: Runs
        private var debounce: Alarm?
        private(set) var cancel: @Sendable () -> Void = {}

        init(in runs: Runs, at origin: Origin, gate: Gate) {
            self.runs = runs
            super.init(.limit, at: origin, inside: .current, gate: gate)
        }

        /// Cancels the run before, and lets this one in after `pause` and after all earlier work has ended.
        func begin(after pause: Interval, behind earlier: Producer, cancel: @escaping @Sendable () -> Void) {
            self.cancel = cancel
            if pause > .zero {
                debounce = Alarm(after: pause, on: currentTimekeeper) { [weak self] isDue in
                    if isDue { self?.becomeDue(behind: earlier) } else { self?.endWait(isAdmitted: false) }
                }
            }
            gate.wait(for: debounce.map { pause < .forever ? .alarm($0) : .never } ?? .producer(earlier))
            runs.withLock { $0.arrive(self) }?.cancel()
            guard let debounce else { return becomeDue(behind: earlier) }
            guard pause < .forever else { return }
            debounce.timekeeper.add(debounce)
            // A later run may have cancelled this one already, and found no alarm to remove.
            if runs.withLock({ $0.latest !== self }) { debounce.timekeeper.remove(debounce) }
        }

        private func becomeDue(behind earlier: Producer) {
            guard let next = runs.withLock({ $0.becomeDue(self) }) else { return gate.wait(for: .producer(earlier)) }
            next.endWait(isAdmitted: true)
        }

        override func giveBack(hasStarted: Bool) -> Job.Callback? {
            if let debounce { debounce.timekeeper.remove(debounce) }
            guard let next = runs.withLock({ $0.leave(self) }) else { return nil }
            return { next.endWait(isAdmitted: true) }
        }
    }
}
