extension LatestFlight {
    /// The machine of a flight, which its runs keep after it has been released. Its listeners are calls of `flush()`.
    typealias Runs = Locked<LatestRun<Run, Resolver<Void>>>

    /// One run, of either form.
    final class Run: Ticket, @unchecked Sendable {  // Sound: each variable says why.
        private let runs: Runs

        /// What it waits for once it is due.
        private let earlierRun: Producer

        /// These two are set before another thread can find the run.
        private(set) var cancel: @Sendable () -> Void = {}
        private var debounce: Alarm?

        /// Set before the run leaves. Until its closure has given a result, it counts as cancelled.
        private var failure: (any Error)? = Rejection.cancellation.error

        init(in runs: Runs, behind earlierRun: Producer, at origin: Origin, gate: Gate) {
            self.runs = runs
            self.earlierRun = earlierRun
            super.init(.limit, at: origin, inside: .current, gate: gate)
        }

        /// Cancels the run before. Lets this one in after `pause`, or `maxWait` after the first of those that it replaces,
        /// and after all earlier work has ended.
        func begin(after pause: Interval, maxWait: Interval, cancel: @escaping @Sendable () -> Void) {
            self.cancel = cancel
            // A gate that waits for nothing yet would not end when a later run cancels it.
            gate.wait(for: .producer(earlierRun))
            let clock = currentTimekeeper
            let now = pause > .zero ? clock.now : .zero
            let replaced = runs.withLock { runs in
                let (replaced, deadline) = runs.arrive(self, dueBy: now + maxWait)
                if pause > .zero, deadline > now { debounce = alarm(at: min(now + pause, deadline), on: clock) }
                return replaced
            }
            replaced?.cancel()
            guard let debounce else { return becomeDue() }
            guard min(pause, maxWait) < .forever else { return gate.wait(for: .never) }
            gate.wait(for: .alarm(debounce))
            clock.add(debounce)
            // The run may have left already, and found no alarm to remove.
            if !runs.withLock({ $0.isWaiting(self) }) { clock.remove(debounce) }
        }

        private func alarm(at time: Interval, on clock: any Timekeeper) -> Alarm {
            Alarm(at: time, on: clock) { [weak self] isDue in isDue ? self?.becomeDue() : self?.turnAway(with: nil) }
        }

        func becomeDue() {
            guard let next = runs.withLock({ $0.becomeDue(self) }) else { return gate.wait(for: .producer(earlierRun)) }
            next.letIn()
        }

        override func didSettle(with error: (any Error)?, isCallerCancelled: Bool) {
            failure = error
        }

        override func giveBack(hasStarted: Bool) -> Job.Callback? {
            // The former error comes out of the lock to be released.
            let (_, left) = runs.withLock { ($0.lastFailure, $0.leave(self, failure: failure)) }
            let (flushes, next) = left
            if let debounce { debounce.timekeeper.remove(debounce) }
            if flushes.isEmpty, next == nil { return nil }
            // The error is theirs to handle now, unless they have given up.
            if flushes.contains(where: { !$0.isCancelled }) { outcome?.rejection?.excuse() }
            return { [failure] in
                for flush in flushes { flush.end(with: failure) }
                next?.letIn()
            }
        }
    }
}

extension Resolver where T == Void {
    /// Settles the promise of a flush.
    func end(with failure: (any Error)?) {
        guard let failure else { return fulfill(()) }
        guard failure is CancellationError else { return reject(failure) }
        withExtendedLifetime(self) { box.settle(.failure(.cancellation), byResolver: true) }
    }
}
