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
    private let state = Lock(
        (elements: [Element](), waiters: [(count: Int, resume: UnsafeContinuation<Void, Never>)]()))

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
        for waiter in due { waiter.resume.resume() }
    }

    /// Suspends until at least `count` elements have been recorded, and returns them all.
    @discardableResult
    package func elements(awaiting count: Int) async -> [Element] {
        await withUnsafeContinuation { continuation in
            let isDue = state.withLock { state in
                if state.elements.count < count { state.waiters.append((count, continuation)) }
                return state.elements.count >= count
            }
            if isDue { continuation.resume() }
        }
        return elements
    }
}
