import Pledge

/// An error for tests to throw and compare.
package struct TestError: Error, Hashable {
    package let code: Int

    package init(_ code: Int = 0) {
        self.code = code
    }
}

/// A thread-safe list of what has happened, which a test can wait on.
package final class Recorder<Element: Sendable>: Sendable {
    private struct State {
        var elements: [Element] = []
        var waiters: [(count: Int, wait: Wait)] = []
    }

    private let state = Locked(State())

    package init() {}

    package var elements: [Element] { state.withLock { $0.elements } }

    package var count: Int { state.withLock { $0.elements.count } }

    package func record(_ element: Element) {
        let due = state.withLock { state in
            state.elements.append(element)
            let count = state.elements.count
            defer { state.waiters.removeAll { $0.count <= count } }
            return state.waiters.filter { $0.count <= count }
        }
        for waiter in due { waiter.wait.wake() }
    }

    /// Suspends until at least `count` elements have been recorded, and returns them all.
    ///
    /// In a test that has run out of time, it returns those that there are.
    @discardableResult
    package func elements(awaiting count: Int) async -> [Element] {
        let wait = Wait()
        let isDue = state.withLock { state in
            if state.elements.count < count { state.waiters.append((count, wait)) }
            return state.elements.count >= count
        }
        if !isDue { await wait.untilOver() }
        return elements
    }
}

/// An error that says whether and when to try again.
package struct ServerError: RetriableError, Hashable {
    package let isRetriable: Bool
    package let retryAfter: Double?

    package init(isRetriable: Bool = true, retryAfter: Double? = nil) {
        self.isRetriable = isRetriable
        self.retryAfter = retryAfter
    }
}
