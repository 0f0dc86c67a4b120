import Foundation
import PledgeAdapters
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct PromiseOperationTests {
    @Test func finishesWhenTheWorkSettles() {
        let work = Work<Int>()
        let operation = PromiseOperation { work.promise }
        operation.start()
        #expect(operation.isExecuting && operation.promise.isPending)
        work.resolver.fulfill(7)
        #expect(operation.isFinished && !operation.isCancelled && operation.promise.value == 7)
    }

    @Test func aRejectionOrAThrowRejectsAndTheQueueGoesOn() async throws {
        let queue = OperationQueue(width: 1)
        let rejected = queue.addOperation(.promise) { Promise<Int>(error: TestError(1)) }
        let thrown = queue.addOperation(.promise) { () -> Promise<Int> in throw TestError(2) }
        #expect(try await queue.addOperation(.promise) { Guarantee.value(3) }.async() == 3)
        #expect([rejected.error as? TestError, thrown.error as? TestError] == [TestError(1), TestError(2)])
    }

    @Test func anErrorThatNobodyLooksAtIsReportedOnce() {
        let reports = Reports.during { PromiseOperation { Promise<Int>(error: TestError()) }.start() }
        #expect(reports.count == 1)
        #expect(reports.allSatisfy { "\($0)".contains(#fileID) })
    }

    @Test func aDependentCanReadItsDependencysValue() async throws {
        let queue = OperationQueue(width: 4)
        let first = PromiseOperation { DispatchQueue.global().async(.promise) { 20 } }
        let second = PromiseOperation { Promise.value(first.promise.value.map { $0 + 1 }) }
        second.addDependency(first)
        for operation in [second, first] { queue.addOperation(operation) }
        #expect(try await second.promise.async() == 21)
    }

    @Test func theQueuesWidthLimitsPendingWorkExactly() async throws {
        let (queue, census, resolvers) = (OperationQueue(width: 3), Census(), Recorder<Resolver<Int>>())
        let promises = (0..<30).map { _ in
            queue.addOperation(.promise) {
                let running = Locked<Census.Token?>(census.token())
                return Promise { resolvers.record($0) }.ensure(on: nil) { _ = running.withLock { $0.take() } }
            }
        }
        for index in 0..<30 { await resolvers.elements(awaiting: min(index + 3, 30))[index].fulfill(index) }
        #expect(try await when(fulfilled: promises).async().sorted() == Array(0..<30))
        #expect(census.peak == 3)
    }

    enum Canceller: CaseIterable {
        case operation, promise, laterStep, queue

        func cancel(_ operation: PromiseOperation<Int>, on queue: OperationQueue) {
            switch self {
            case .operation: operation.cancel()
            case .promise: operation.promise.cancel()
            case .laterStep: operation.promise.asVoid().cancel()
            case .queue: queue.cancelAllOperations()
            }
        }
    }

    @Test(arguments: Canceller.allCases)
    func cancellingBeforeTheStartRejectsAtOnceAndSkipsTheClosure(canceller: Canceller) async throws {
        let (queue, census) = (OperationQueue(width: 1, suspended: true), Census())
        let operation = PromiseOperation { [token = census.token()] in
            Issue.record("Ran with \(token)")
            return Promise.value(1)
        }
        queue.addOperation(operation)
        canceller.cancel(operation, on: queue)
        #expect(operation.isCancelled && operation.promise.error is CancellationError)
        #expect(census.live == 0)
        queue.isSuspended = false
        try await queue.drained()
    }

    @Test(arguments: Canceller.allCases)
    func cancellingAfterTheStartStopsTheWork(canceller: Canceller) async throws {
        let (queue, work, starts) = (OperationQueue(width: 1), Work<Int>(), Recorder<Void>())
        let operation = PromiseOperation {
            starts.record(())
            return work.promise
        }
        queue.addOperation(operation)
        await starts.elements(awaiting: 1)
        canceller.cancel(operation, on: queue)
        #expect(operation.isCancelled && operation.promise.error is CancellationError)
        try await queue.drained()
        #expect(work.stopCount == 1)
    }

    @Test func aCancelledOperationKeepsItsPlaceUntilItsCleanupEnds() {
        let (cleanup, endCleanup) = Guarantee<Void>.pending()
        let operation = PromiseOperation { Promise<Int>.never.ensureThen(on: nil) { cleanup } }
        operation.start()
        operation.cancel()
        #expect(operation.isExecuting && operation.promise.error is CancellationError)
        endCleanup(())
        #expect(operation.isFinished)
    }

    @Test func sharedWorkCarriesOnForItsOtherConsumers() {
        let work = Work<Int>()
        let other = work.promise.branch()
        let operation = PromiseOperation { work.promise }
        operation.start()
        operation.cancel()
        work.resolver.fulfill(1)
        #expect(operation.isFinished && other.value == 1)
    }

    @Test func cancellingEverythingSettlesAChainOfDependentsAndFreesIt() async throws {
        let (queue, census) = (OperationQueue(width: 2), Census())
        var promises: [Promise<Void>] = []
        var previous: Operation?
        for _ in 0..<200 {
            let operation = PromiseOperation { [token = census.token()] in
                Promise<Void>.never.done(on: nil) { withExtendedLifetime(token) {} }
            }
            if let previous { operation.addDependency(previous) }
            previous = operation
            promises.append(operation.promise)
            queue.addOperation(operation)
        }
        queue.cancelAllOperations()
        #expect(promises.allSatisfy { $0.error is CancellationError })
        try await queue.drained()
        await census.untilEmpty()
    }

    @Test func workThatDropsItsCallbackFinishesWithOneReport() {
        let operation = PromiseOperation { Promise<Int> { _ in } }
        #expect(Reports.during { operation.start() }.count == 1)
        #expect(operation.isFinished && operation.promise.error as? PromiseError == .abandoned)
    }

    @Test func anOperationThatIsNeverRunAbandonsItsPromise() {
        var made: (promise: Promise<Void>, line: Int)?
        let reports = Reports.during { made = (PromiseOperation { Promise() }.promise, #line) }
        #expect(made?.promise.error as? PromiseError == .abandoned)
        #expect(reports.map(\.abandonment) == ["\(#fileID):\(made?.line ?? 0)"])
    }

    @Test func returningItsOwnPromiseRejects() {
        let own = Recorder<Promise<Int>>()
        let operation = PromiseOperation { own.elements[0] }
        own.record(operation.promise)
        operation.start()
        #expect(operation.isFinished && operation.promise.error as? PromiseError == .returnedSelf)
    }

    @Test func finishingFromOutsideCancelsTheWork() {
        let work = Work<Int>()
        let operation = PromiseOperation { work.promise }
        operation.finish()
        #expect(operation.promise.isPending)
        operation.start()
        operation.finish()
        #expect(operation.isFinished && operation.promise.isCancelled && work.stopCount == 1)
    }

    @Test func finishedOperationsAndTheirValuesAreFreed() async throws {
        let (queue, census) = (OperationQueue(width: 4), Census())
        for _ in 0..<500 { _ = queue.addOperation(.promise) { [token = census.token()] in Promise.value(token) } }
        try await queue.drained()
        await census.untilEmpty()
        #expect(census.live == 0)
    }

    @Test func aJobAroundAnOperationThatIsCancelledInItsClosureWaitsForThatClosure() async {
        let (outer, operations) = (PromiseQueue(concurrently: 1), OperationQueue())
        let (began, mayReturn) = (Recorder<Void>(), DispatchSemaphore(value: 0))
        let job = outer.run(on: nil) {
            operations.addOperation(.promise) {
                began.record(())
                mayReturn.wait()
                return Promise()
            }
        }
        await began.elements(awaiting: 1)
        job.cancel()
        #expect(job.endedInCancellation && outer.runningCount == 1)
        mayReturn.signal()
        await outer.idle().async()
    }
}
