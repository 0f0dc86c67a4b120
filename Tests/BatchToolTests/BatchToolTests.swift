import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@testable import BatchTool

/// What the lines up to `count` should give. Each hundredth is for the host that is down.
private func answers(upTo count: Int) -> [String] {
    (0..<count).map { $0 + 1 }.filter { $0 % 100 != 0 }.map { "LINE \($0)" }
}

@available(macOS 15, *)
private func withHosts(throttle: Int = 1, _ test: (Hosts, VirtualClock) async throws -> Void) async throws {
    let hosts = try Hosts(throttle: throttle)
    defer { withExtendedLifetime(hosts) {} }
    try await withVirtualTime(advancing: .automatically, grace: .seconds(60), patience: .seconds(60)) {
        try await test(hosts, $0)
    }
}

/// The tests of Examples/BatchTool.
@Suite(.strict, .timeLimit(.minutes(5))) struct BatchToolTests {
    /// CI's optimized run has all 20,000 lines, and its sanitized runs 200.
    static let count = (ProcessInfo.processInfo.environment["PLEDGE_CHAIN_LENGTH"].flatMap(Int.init) ?? 50_000) / 50

    @available(macOS 15, *)
    @Test func everyLineIsAnsweredInOrderOrFailsWithinTheBudget() async throws {
        try await withHosts { hosts, clock in
            let budget = hosts.items(count: Self.count).map(\.text.count).reduce(0, +) * 2 / 7
            var (written, progress) = ([String](), [Int]())
            let report = try await Batch(charactersPerMinute: budget).run(
                hosts.items(count: Self.count), within: .seconds(3_600), write: { written.append($0) },
                progress: { progress.append($0.doneCount) })
            #expect(report.ending == .finished && written == answers(upTo: Self.count))
            #expect(progress == Array(1...Self.count))
            #expect(report.failures.map(\.number) == Array(stride(from: 100, through: Self.count, by: 100)))
            #expect(report.failures.last?.error is PromiseQueue.OpenError)
            // Three and a half budgets need a fourth minute.
            #expect(clock.elapsed >= .seconds(180) && clock.elapsed < .seconds(240))
        }
    }

    @available(macOS 15, *)
    @Test func aThrottleCostsOneRefusalAndItsOwnLength() async throws {
        try await withHosts(throttle: 45) { hosts, clock in
            let report = try await Batch(charactersPerMinute: .max).run(
                hosts.items(count: 99), within: .seconds(60), write: { _ in }, progress: { _ in })
            #expect(report.answeredCount == 99 && clock.elapsed == .seconds(45))
            #expect(await hosts.logs[0].requestCount == 34)
        }
    }

    @available(macOS 15, *)
    @Test func theDeadlineLeavesAPrefix() async throws {
        try await withHosts { hosts, clock in
            var written: [String] = []
            let report = try await Batch(charactersPerMinute: 300).run(
                hosts.items(count: .max), within: .seconds(90), write: { written.append($0) }, progress: { _ in })
            #expect(report.ending == .outOfTime && clock.elapsed == .seconds(90))
            #expect(report.doneCount > 0 && written == answers(upTo: report.doneCount))
        }
    }

    @available(macOS 15, *)
    @Test func anInterruptionWritesNothingMore() async throws {
        try await withHosts { hosts, _ in
            let (written, interrupt) = (Recorder<String>(), Locked<@Sendable () -> Void>({}))
            let batch = Call {
                try await Batch(charactersPerMinute: .max).run(
                    hosts.items(count: .max), within: .never, write: written.record
                ) {
                    if $0.doneCount == 50 { interrupt.withLock { $0 }() }
                }.ending
            }
            interrupt.withLock { $0 = batch.cancel }
            #expect(await batch.ended().value == .interrupted && written.elements == answers(upTo: 50))
        }
    }
}
