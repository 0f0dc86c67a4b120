import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// Runs each test with a `nil` default dispatcher, so that handlers without `on:` run at once. Reports that a test
/// does not ask for, about fixtures that it had no use for, are dropped.
struct Synchronous: SuiteTrait, TestTrait, TestScoping {
    var isRecursive: Bool { true }

    func provideScope(for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void)
        async throws
    {
        try await Reports.during { try await withDefaultDispatcher(nil, function) }
    }
}

extension Trait where Self == Synchronous {
    static var synchronous: Self { Self() }
}

extension Thenable {
    var testError: TestError? { error as? TestError }
    var promiseError: PromiseError? { error as? PromiseError }
    var endedInCancellation: Bool { error is CancellationError }
}

extension Promise {
    static func failure(_ code: Int = 0) -> Promise { Promise(error: TestError(code)) }
}

/// A serial queue that can tell whether code runs on it.
struct NamedQueue {
    let queue = DispatchQueue(label: "test")
    private let key = DispatchSpecificKey<Bool>()

    init() { queue.setSpecific(key: key, value: true) }

    var isCurrent: Bool { DispatchQueue.getSpecific(key: key) == true }
}
