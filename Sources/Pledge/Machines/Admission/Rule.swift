extension Admission {
    /// One limit, as it was given.
    struct Rule: Sendable {
        enum Kind {
            case places, starts, cost, retryAfter, breaker
        }

        let kind: Kind

        /// The places, starts, cost or failures.
        var amount: Int = 1

        /// The window, the ceiling, or how long a breaker stays open.
        var span: Interval = .forever
        var isPerKey: Bool = false

        /// Whether it is the overall width, which needs no meter.
        var isWidth: Bool { kind == .places && !isPerKey }

        /// The rule as users write it.
        var spelling: String {
            let limit =
                switch kind {
                case .places: ".concurrently(\(amount))"
                case .starts: ".starts(\(amount), per: \(span))"
                case .cost: ".cost(\(amount), per: \(span))"
                case .retryAfter: ".retryAfter(ceiling: \(span))"
                case .breaker: ".breaker(failures: \(amount), for: \(span))"
                }
            return isPerKey ? limit + ".perKey" : limit
        }

        var problem: BadArgument? {
            amount > 0 && span > .zero
                ? nil : BadArgument("the queue has the limit \(spelling), whose numbers must be above zero")
        }

        func makeMeter() -> Meter {
            switch kind {
            case .places: Places(self)
            case .starts, .cost: Rate(self)
            case .retryAfter: Throttle(self)
            case .breaker: Breaker(self)
            }
        }
    }
}
