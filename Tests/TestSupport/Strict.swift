import Foundation
import Testing

/// The rules for every test: it causes no stray report, it waits its turn, and it ends.
///
/// A report that no `Reports.during` asked for fails its test. One on a thread outside any test fails the run as a
/// whole. Its text names the place where its chain began.
///
/// Swift Testing starts all tests at once, which starves their requests and adds up their memory. Here only a few run
/// at a time. The time that it prints for a test includes the wait for a turn, but the time limit does not.
@available(macOS 13, *)
package struct Strict: SuiteTrait, TestTrait, TestScoping {
    /// Enough to keep two cores busy while some tests wait, and few enough that each gets a fair share of one core.
    private static let everyTest = Admission(places: 4)
    private static let heavyTests = Admission(places: 1)

    /// A test in nested suites has this trait once for each, and must take only one place.
    @TaskLocal private static var hasPlace = false

    /// The limit of a test that states none. A run that asks for more seeds or rounds takes as long as it needs.
    private static let defaultTimeLimit: Duration? = {
        let settings = ProcessInfo.processInfo.environment
        let isLongRun = ["PLEDGE_MODEL_SEEDS", "PLEDGE_RING_SEEDS", "PLEDGE_STRESS_ROUNDS"].contains(
            where: settings.keys.contains)
        return isLongRun ? nil : .seconds(300)
    }()

    package var isRecursive: Bool { true }

    package func prepare(for test: Test) async throws {
        Reports.watch()
        Strict.exitTestsSkipLeaks
    }

    /// A scope around each test function, and another around each of its cases.
    package func scopeProvider(for test: Test, testCase: Test.Case?) -> Strict? {
        test.isSuite ? nil : self
    }

    package func provideScope(
        for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
        if testCase == nil {
            try await Strict.takeTurn(for: test, performing: function)
        } else if test.timeLimit == nil, let limit = Strict.defaultTimeLimit {
            try await Strict.run(within: limit) { try await Waits.endingOnCancellation(function) }
        } else {
            try await Waits.endingOnCancellation(function)
        }
    }

    /// A time limit covers the scope of a case, but not that of its function. So it is the function that waits for a
    /// place, and its cases then use that place one after another.
    private static func takeTurn(for test: Test, performing function: @Sendable () async throws -> Void) async throws {
        if hasPlace { return try await function() }
        @Sendable func runCases() async throws {
            try await $hasPlace.withValue(true) {
                try await ParallelizationTrait.serialized.provideScope(for: test, testCase: nil, performing: function)
            }
        }
        if test.traits.contains(where: { $0 is Heavy }) {
            try await heavyTests.admit {
                defer { Heavy.returnFreedMemory() }
                try await everyTest.admit(runCases)
            }
        } else {
            try await everyTest.admit(runCases)
        }
    }

    private static func run(within limit: Duration, _ body: @Sendable () async throws -> Void) async throws {
        try await withoutActuallyEscaping(body) { body in
            try await withThrowingTaskGroup(of: Void.self) { group in
                group.addTask { try await body() }
                group.addTask {
                    try await Task.sleep(for: limit, clock: .suspending)
                    Issue.record("The test did not end within \(limit).")
                }
                try await group.next()
                group.cancelAll()
            }
        }
    }

    /// The process of an exit test ends while its threads are still at work, which LeakSanitizer can take for a leak.
    private static let exitTestsSkipLeaks: Void = {
        if ProcessInfo.processInfo.environment["ASAN_OPTIONS"] != nil { setenv("ASAN_OPTIONS", "detect_leaks=0", 1) }
    }()
}

@available(macOS 13, *)
extension Trait where Self == Strict {
    package static var strict: Self { Self() }
}
