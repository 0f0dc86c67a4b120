import Foundation

/// A rule that a round broke. Rounds run outside the test's task, so they throw where other tests would `#expect`.
struct Violation: Error, CustomStringConvertible {
    let description: String
}

func require(
    _ condition: Bool, _ message: @autoclosure () -> String, file: StaticString = #fileID, line: UInt = #line
) throws {
    if !condition { throw Violation(description: "\(file):\(line): \(message())") }
}

func require<Value: Equatable>(
    _ actual: Value, isAmong allowed: Value..., file: StaticString = #fileID, line: UInt = #line
) throws {
    try require(allowed.contains(actual), "\(actual) is not among \(allowed)", file: file, line: line)
}

/// State that threads share, and can block on.
final class Watched<State>: @unchecked Sendable {  // Sound: the condition's lock guards the state.
    private let condition = NSCondition()
    private var state: State

    init(_ state: State) {
        self.state = state
    }

    var value: State { condition.withLock { state } }

    @discardableResult
    func update<Output>(_ change: (inout State) -> Output) -> Output {
        condition.withLock {
            defer { condition.broadcast() }
            return change(&state)
        }
    }

    /// Blocks until the state is as wanted. The deadline only turns a hang into a failure.
    @discardableResult
    func wait(
        _ what: String, file: StaticString = #fileID, line: UInt = #line, until isWanted: (State) -> Bool
    ) throws -> State {
        try condition.withLock {
            let deadline = Date(timeIntervalSinceNow: 60)
            while !isWanted(state), condition.wait(until: deadline) {}
            try require(isWanted(state), "gave up waiting for \(what), at \(state)", file: file, line: line)
            return state
        }
    }
}

extension Watched {
    func append<Element>(_ element: Element) where State == [Element] {
        update { $0.append(element) }
    }

    /// Blocks until there is an element, and requires it to be the only one.
    func only<Element>(file: StaticString = #fileID, line: UInt = #line) throws -> Element where State == [Element] {
        let elements = try wait("an element", file: file, line: line) { !$0.isEmpty }
        try require(elements.count == 1, "\(elements) should be one element", file: file, line: line)
        return elements[0]
    }
}
