import Foundation
import PledgeAsync
import Synchronization

/// The one error that the work gives of its own accord.
struct Refusal: Error {}

func fail(_ message: String) -> Never {
    FileHandle.standardError.write(Data("error: \(message)\n".utf8))
    exit(1)
}

/// Up to a millisecond. Work, timeouts and cancellations all draw from this, so each often comes just before another.
func moment() -> Duration { .microseconds(Int.random(in: 0...1_000)) }

/// Gives `number` after a moment, unless it is cancelled or refuses.
func work(_ number: Int) async throws -> Int {
    try await Task.sleep(for: moment())
    if Int.random(in: 0..<8) == 0 { throw Refusal() }
    return number
}

/// The same as a callback, which may come twice, and after a cancellation.
func promisedWork(_ number: Int) -> Promise<Int> {
    Promise { seal in
        DispatchQueue.global().asyncAfter(deadline: .now() + moment() / .seconds(1)) {
            if Int.random(in: 0..<8) == 0 { seal.reject(Refusal()) }
            seal.fulfill(number)
        }
        seal.onCancel { seal.fulfill(-1) }
    }
}

/// Counts what is under way, and fails if that passes a limit.
final class Gauge: Sendable {
    let name: String
    private let limit: Int
    private let count = Atomic(0)

    init(_ name: String, limit: Int = .max) {
        self.name = name
        self.limit = limit
    }

    var level: Int { count.load(ordering: .relaxed) }

    func raise() {
        if count.add(1, ordering: .relaxed).newValue > limit { fail("more than \(limit) \(name)") }
    }

    func lower() {
        if count.subtract(1, ordering: .relaxed).newValue < 0 { fail("fewer than no \(name)") }
    }

    func during(_ body: () async throws -> Int) async rethrows -> Int {
        raise()
        defer { lower() }
        return try await body()
    }

    func during(_ body: () -> Promise<Int>) -> Promise<Int> {
        raise()
        return body().ensure(on: nil) { self.lower() }
    }
}

/// Makes nested async calls, whose frames take the task memory that a form has just freed. A late write there, or a
/// release of what was there, then crashes or changes the numbers.
@inline(never)
func reuseTaskMemory(depth: Int = 24) async {
    let number = Int.random(in: 1...1_000)
    let copies = sixteen(of: number)
    if depth > 0 { await reuseTaskMemory(depth: depth - 1) } else { await Task.yield() }
    if copies != SIMD16(repeating: number) { fail("the memory of a task was overwritten") }
}

/// Not inlined, so that the copies have to be kept in the caller's frame.
@inline(never)
private func sixteen(of number: Int) -> SIMD16<Int> { SIMD16(repeating: number) }
