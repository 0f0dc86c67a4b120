import Foundation
import PledgeAdapters
import TestSupport
import Testing

/// `catch`, `recover` and `retry` skip only a cancellation that someone asked for.
@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct VanishingErrorTests {
    /// A failure that looks like a cancellation, though nobody asked for one.
    enum Mishap: CaseIterable {
        case droppedResolver, droppedGuarantee, rejection, callback, result

        /// A promise that has failed in this way.
        func promise() -> Promise<Int> {
            switch self {
            case .droppedResolver: Promise(resolver: { _ in })
            case .droppedGuarantee: Promise(Guarantee<Int>(resolver: { _ in }))
            case .rejection: Promise { $0.reject(CancellationError()) }
            case .callback: Promise { $0.resolve(nil as Int?, CancellationError()) }
            case .result: Promise { $0.resolve(Result<Int, CancellationError>.failure(CancellationError())) }
            }
        }

        var isAbandonment: Bool { self == .droppedResolver || self == .droppedGuarantee }

        func gave(_ errors: Recorder<any Error>) -> Bool {
            guard errors.count == 1, let error = errors.elements.first else { return false }
            return isAbandonment ? error as? PromiseError == .abandoned : error is CancellationError
        }

        /// Runs `body`, in which this happens `count` times, and expects a report only of each dropped resolver.
        func happening(_ count: Int = 1, in body: () -> Void) {
            let kinds = Reports.during(body).map(\.kind)
            #expect(kinds == Array(repeating: .abandonedResolver, count: isAbandonment ? count : 0))
        }
    }

    private let errors = Recorder<any Error>()

    @Test(arguments: Mishap.allCases) func catchSeesAFailureThatNobodyAskedFor(mishap: Mishap) {
        mishap.happening {
            let promise = mishap.promise()
            promise.done { _ in }.catch { [errors] in errors.record($0) }
            #expect(!promise.isCancelled)
        }
        #expect(mishap.gave(errors))
    }

    @Test(arguments: Mishap.allCases) func recoverSeesAFailureThatNobodyAskedFor(mishap: Mishap) {
        mishap.happening {
            let recovered = mishap.promise().recover { [errors] error -> Promise<Int> in
                errors.record(error)
                return .value(7)
            }
            #expect(recovered.value == 7)
        }
        #expect(mishap.gave(errors))
    }

    @Test(arguments: Mishap.allCases) func retryTriesAgainAfterAFailureThatNobodyAskedFor(mishap: Mishap) {
        mishap.happening(3) {
            retry(attempts: 3, backoff: .atOnce) { mishap.promise() }.catch { [errors] in errors.record($0) }
        }
        #expect(mishap.gave(errors))
    }

    /// The rest make a new error, or treat one of these two specially.
    static let passages = Passage.all.filter { passage in
        !["recover that", "catch(only:)", "race"].contains { passage.description.hasPrefix($0) }
    }

    @Test(arguments: [Mishap.droppedResolver, .rejection], passages)
    func suchAFailureStaysOneThroughEveryOperator(mishap: Mishap, passage: Passage) {
        mishap.happening { passage.apply(mishap.promise()).catch { [errors] in errors.record($0) } }
        #expect(mishap.gave(errors))
    }

    @Test func aRaceFailsOnlyWhenEveryInputIsAbandoned() {
        let mishap = Mishap.droppedResolver
        mishap.happening(3) {
            #expect(race([mishap.promise(), .value(1)]).value == 1)
            race([mishap.promise(), mishap.promise()]).catch { [errors] in errors.record($0) }
        }
        #expect(mishap.gave(errors))
    }

    /// A way for a promise to wait for a task that is somebody else's.
    enum Bridge: CaseIterable {
        case asyncBody, asyncMap, task, awaitedPromise

        func promise(of task: Task<Int, any Error>) -> Promise<Int> {
            switch self {
            case .asyncBody: Promise { try await task.value }
            case .asyncMap: Promise().asyncMap { try await task.value }
            case .task: Promise(task)
            case .awaitedPromise: Promise { try await Promise(task).async() }
            }
        }
    }

    @Test(arguments: Bridge.allCases) func catchSeesTheCancellationOfSomebodyElsesTask(bridge: Bridge) async {
        let task = Task { () -> Int in
            try await Task.sleep(for: .seconds(3_600))
            return 0
        }
        let promise = bridge.promise(of: task)
        let chain = promise.done { _ in }.catch { [errors] in errors.record($0) }
        task.cancel()
        await chain.async()
        #expect(Mishap.rejection.gave(errors) && !promise.isCancelled)
    }

    @Test func catchSkipsTheCancellationErrorOfABodyWhosePromiseWasCancelled() async {
        let started = Recorder<Void>()
        let promise = Promise<Void> {
            started.record(())
            try await Task.sleep(for: .seconds(3_600))
        }
        let chain = promise.catch { [errors] in errors.record($0) }
        await started.elements(awaiting: 1)
        promise.cancel()
        await chain.async()
        #expect(errors.count == 0 && promise.isCancelled)
    }

    @Test func catchSkipsAnErrorThatSaysThatSomeoneCancelled() {
        for error: any Error in [PromiseError.cancelled, URLError(.cancelled), CocoaError(.userCancelled)] {
            let promise = Promise<Int> { $0.reject(error) }
            promise.catch { [errors] in errors.record($0) }
            #expect(errors.count == 0 && promise.isCancelled, "\(error)")
        }
    }
}
