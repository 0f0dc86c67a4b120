import Foundation
import Synchronization

/// A timed piece of work. `run` does `count` items and returns how many it can show to have come out right.
struct Workload: Sendable {
    let name: String

    /// The name of the workload that this one is compared with.
    var baseline: String?

    let run: @Sendable (_ count: Int) -> Int

    init(_ name: String, against baseline: String? = nil, run: @escaping @Sendable (_ count: Int) -> Int) {
        self.name = name
        self.baseline = baseline
        self.run = run
    }

    /// Runs once, and returns the nanoseconds per item. A wrong result ends the program.
    func time(count: Int) -> Double {
        var correct = 0
        let elapsed = ContinuousClock().measure { correct = run(count) }
        if correct != count { fail("\(name): \(correct) of \(count) results are right") }
        return elapsed / .nanoseconds(count)
    }
}

func fail(_ message: String) -> Never {
    FileHandle.standardError.write(Data("\(message)\n".utf8))
    exit(1)
}

/// Blocks until `start` has reported a result.
func awaitResult(_ start: (_ finish: @escaping @Sendable (Int) -> Void) -> Void) -> Int {
    let finished = DispatchSemaphore(value: 0)
    // Sound: the semaphore orders the one write before the read.
    nonisolated(unsafe) var result = 0
    start {
        result = $0
        finished.signal()
    }
    finished.wait()
    return result
}

/// Blocks until `body` has run in a task.
func awaitTask(_ body: @escaping @Sendable () async throws -> Int) -> Int {
    awaitResult { finish in Task { finish((try? await body()) ?? 0) } }
}

/// Sums `chain` over enough chains of 100 links to make `count`.
func inChains(_ count: Int, _ chain: (_ length: Int) -> Int) -> Int {
    (0..<count / 100).reduce(0) { sum, _ in sum + chain(100) }
}

final class Tally: Sendable {
    private let total = Atomic(0)

    var value: Int { total.load(ordering: .relaxed) }

    func add(_ amount: Int) {
        total.add(amount, ordering: .relaxed)
    }
}

/// Two threads do `count` items each, so a ratio of 1 to one thread's time means that neither slows the other.
func onTwoThreads(_ run: @escaping @Sendable (Int) -> Int) -> @Sendable (Int) -> Int {
    { count in
        let tally = Tally()
        DispatchQueue.concurrentPerform(iterations: 2) { _ in tally.add(run(count)) }
        return tally.value / 2
    }
}

func row(_ name: String, _ cells: String...) {
    let padded = cells.map { String(repeating: " ", count: max(0, 10 - $0.count)) + $0 }
    print(name.padding(toLength: 40, withPad: " ", startingAt: 0), padded.joined(separator: "  "))
    fflush(nil)
}
