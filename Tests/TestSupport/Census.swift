import Pledge

/// Counts live objects: capture a `token()` in a closure or use it as a value, and see when it is freed.
package final class Census: Sendable {
    package final class Token: Sendable {
        fileprivate let census: Census

        fileprivate init(_ census: Census) {
            self.census = census
        }

        deinit {
            census.change(by: -1)
        }
    }

    private let state = Lock((live: 0, peak: 0, waiters: [UnsafeContinuation<Void, Never>]()))

    package init() {}

    package var live: Int { state.withLock { $0.live } }

    /// The most tokens that were ever alive at once.
    package var peak: Int { state.withLock { $0.peak } }

    package func token() -> Token {
        change(by: 1)
        return Token(self)
    }

    /// Suspends until no token is alive. A leak makes this wait for ever, so give the test a time limit.
    package func untilEmpty() async {
        await withUnsafeContinuation { continuation in
            state.withLock { $0.waiters.append(continuation) }
            change(by: 0)
        }
        _ = live
    }

    private func change(by amount: Int) {
        let due = state.withLock { state -> [UnsafeContinuation<Void, Never>] in
            state.live += amount
            state.peak = max(state.peak, state.live)
            if state.live > 0 { return [] }
            defer { state.waiters = [] }
            return state.waiters
        }
        for waiter in due { waiter.resume() }
    }
}
