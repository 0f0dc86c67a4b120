import Pledge

/// A dispatcher that holds its work until the test runs it, to stop a chain between any two steps.
package final class ManualDispatcher: Dispatcher {
    private let queue = Locked<[@Sendable () -> Void]>([])

    package init() {}

    package var count: Int { queue.withLock { $0.count } }

    package func dispatch(_ work: @escaping @Sendable () -> Void) {
        queue.withLock { $0.append(work) }
    }

    /// Runs the oldest piece of work, and returns whether there was one.
    @discardableResult
    package func runNext() -> Bool {
        let work = queue.withLock { $0.isEmpty ? nil : $0.removeFirst() }
        work?()
        return work != nil
    }

    package func runAll() {
        while runNext() {}
    }
}
