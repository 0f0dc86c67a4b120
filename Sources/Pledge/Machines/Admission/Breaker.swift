extension Admission {
    /// Everybody until too many have failed in a row, then nobody for a time, and then one trial at a time.
    final class Breaker: Meter {
        private enum State {
            case closed
            case open(until: Expiry)
            case awaitingTrial
            case trying(number: Int64)
        }

        private var state: State = .closed

        /// The failures in a row, the job that gave the last, and the last job that may add to them.
        private var row: (failures: Int, last: Int64, cutoff: Int64)?

        // Jobs are numbered in the order that they are let in.
        private var lastAdmitted: Int64 = 0
        private var lastBeforeOpening: Int64 = 0

        override var refusal: Refusal? { if case .open(let end) = state { .open(until: end) } else { nil } }

        override func allows(_ waiter: Waiter) -> Bool {
            switch state {
            case .closed, .awaitingTrial: true
            case .open, .trying: false
            }
        }

        override func didAdmit(_ waiter: Waiter) {
            lastAdmitted = waiter.number
            if case .awaitingTrial = state { state = .trying(number: waiter.number) }
        }

        override func didSettle(_ waiter: Waiter, with feedback: Feedback, on clock: any Timekeeper) -> [Expiry] {
            guard waiter.number > lastBeforeOpening else { return [] }
            let failures = 1 + (row.map { waiter.number <= $0.cutoff ? $0.failures : 0 } ?? 0)
            switch (feedback.health, state) {
            case (.unknown, _):
                return []
            case (.good, _):
                begin(.closed)
                return []
            case (.bad, .closed) where failures < rule.amount:
                row = (failures, waiter.number, .max)
                return [Expiry(after: rule.span, on: clock) { [number = waiter.number] in self.lapse(after: number) }]
            case (.bad, _):
                return open(on: clock)
            }
        }

        override func didLeave(_ waiter: Waiter, hasStarted: Bool) {
            if case .trying(waiter.number) = state { state = .awaitingTrial }
        }

        private func begin(_ state: State) {
            self.state = state
            row = nil
        }

        /// A row lapses as a whole, and not for jobs that are under way. Otherwise timeouts would never add up.
        private func lapse(after number: Int64) {
            if row?.last == number { row?.cutoff = lastAdmitted }
        }

        private func open(on clock: any Timekeeper) -> [Expiry] {
            // The state holds the expiry, so that must not hold the breaker.
            let end = Expiry(after: rule.span, on: clock) { [weak self] in self?.state = .awaitingTrial }
            begin(.open(until: end))
            lastBeforeOpening = lastAdmitted
            // A key is remembered for as long again, or its next jobs would find the breaker closed and all go at once.
            return rule.isPerKey ? [end, Expiry(after: rule.span + rule.span, on: clock) {}] : [end]
        }
    }
}
