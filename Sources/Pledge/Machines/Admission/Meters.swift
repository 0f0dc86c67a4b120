extension Admission {
    /// What a job's result says about the service behind it.
    struct Feedback {
        enum Health {
            case good, bad, unknown
        }

        let health: Health
        let retryAfter: Interval

        /// This reads a user's error, so make it outside the lock.
        init(error: (any Error)?, isCancelled: Bool) {
            let asked = (error as? any RetriableError)?.retryAfter
            retryAfter = Interval(seconds: asked ?? 0)
            if isCancelled {
                health = .unknown
            } else if error?.mayBeRetried == true {
                health = asked == nil ? .bad : .unknown
            } else {
                health = .good
            }
        }
    }

    /// Something that a meter must do later. Hand it to `Admission.expire` at its time.
    final class Expiry: @unchecked Sendable {  // Sound: its admission's lock guards the line and the action.
        let clock: any Timekeeper
        let time: Interval
        let isEndless: Bool
        let action: () -> Void

        /// The key that must be remembered until then.
        var line: KeyLine?

        init(after delay: Interval, on clock: any Timekeeper, _ action: @escaping () -> Void) {
            self.clock = clock
            self.action = action
            time = clock.now + delay
            isEndless = delay >= .forever
        }
    }

    /// The state of one rule, for one key or for all.
    class Meter {
        final let rule: Rule

        init(_ rule: Rule) {
            self.rule = rule
        }

        /// Whether `waiter` may be let in now. Letting others in never makes this true.
        func allows(_ waiter: Waiter) -> Bool { true }

        /// Set while nobody may even wait.
        var refusal: Refusal? { nil }

        // The steps of one job, in order. The middle two are left out if it never starts.

        func didAdmit(_ waiter: Waiter) {}

        func didStart(_ waiter: Waiter, on clock: any Timekeeper) -> [Expiry] { [] }

        func didSettle(_ waiter: Waiter, with feedback: Feedback, on clock: any Timekeeper) -> [Expiry] { [] }

        func didLeave(_ waiter: Waiter, hasStarted: Bool) {}
    }

    /// So many at a time.
    final class Places: Meter {
        private var taken: Int = 0

        override func allows(_ waiter: Waiter) -> Bool { taken < rule.amount }

        override func didAdmit(_ waiter: Waiter) { taken += 1 }

        override func didLeave(_ waiter: Waiter, hasStarted: Bool) { taken -= 1 }
    }

    /// So many starts, or so much cost, in any window. A job's share comes back one window after it has started.
    final class Rate: Meter {
        private var spent: Int = 0

        private func share(of waiter: Waiter) -> Int { rule.kind == .cost ? waiter.cost : 1 }

        override func allows(_ waiter: Waiter) -> Bool { share(of: waiter) <= rule.amount - spent }

        override func didAdmit(_ waiter: Waiter) { spent += share(of: waiter) }

        override func didStart(_ waiter: Waiter, on clock: any Timekeeper) -> [Expiry] {
            let share = share(of: waiter)
            return share > 0 ? [Expiry(after: rule.span, on: clock) { self.spent -= share }] : []
        }

        override func didLeave(_ waiter: Waiter, hasStarted: Bool) {
            if !hasStarted { spent -= share(of: waiter) }
        }
    }

    /// Nobody, while any wait that a server has asked for is still running.
    final class Throttle: Meter {
        private var waitCount: Int = 0

        override func allows(_ waiter: Waiter) -> Bool { waitCount == 0 }

        override func didSettle(_ waiter: Waiter, with feedback: Feedback, on clock: any Timekeeper) -> [Expiry] {
            guard feedback.retryAfter > .zero else { return [] }
            waitCount += 1
            return [Expiry(after: min(feedback.retryAfter, rule.span), on: clock) { self.waitCount -= 1 }]
        }
    }
}
