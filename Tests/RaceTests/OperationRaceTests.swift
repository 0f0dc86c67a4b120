import Foundation
import PledgeAdapters
import TestSupport
import Testing

/// A promise operation on a suspended queue, with a dependent behind it.
private struct OperationArena: Arena {
    enum Action: CaseIterable { case resume, fulfil, reject, cancelOperation, cancelPromise, cancelAll }

    private let queue = OperationQueue()
    private let work = Work<Token>()
    private let runs = Recorder<Void>()
    private let dependentSawPending = Recorder<Bool>()
    private let stage: Stage
    private let operation: PromiseOperation<Token>

    init(stage: Stage) {
        self.stage = stage
        (queue.maxConcurrentOperationCount, queue.isSuspended) = (2, true)
        operation = PromiseOperation { [work, runs, token = stage.token(0)] in
            withExtendedLifetime(token) { runs.record(()) }
            return work.promise
        }
        let dependent = AsyncBlockOperation { [operation, dependentSawPending] finish in
            dependentSawPending.record(operation.promise.isPending)
            finish()
        }
        dependent.addDependency(operation)
        queue.addOperations([operation, dependent], waitUntilFinished: false)
    }

    func perform(_ action: Action) {
        queue.isSuspended = false
        switch action {
        case .resume: break
        case .fulfil: work.resolver.fulfill(stage.token(0))
        case .reject: work.resolver.reject(TestError())
        case .cancelOperation: operation.cancel()
        case .cancelPromise: operation.promise.cancel()
        case .cancelAll: queue.cancelAllOperations()
        }
    }

    func isSound(after actions: [Action]) -> Bool {
        work.resolver.reject(PromiseError.timedOut)
        queue.waitUntilAllOperationsAreFinished()
        _ = work.promise.result
        let causes: [Action] =
            switch operation.promise.result {
            case nil: []
            case .success: [.fulfil]
            case .failure(is TestError): [.reject]
            case .failure(is CancellationError): [.cancelOperation, .cancelPromise, .cancelAll]
            case .failure: actions == [.resume, .resume] ? [.resume] : []
            }
        return actions.contains(where: causes.contains) && operation.isFinished && runs.count <= 1
            && work.stopCount <= runs.count && !dependentSawPending.elements.contains(true)
            && (dependentSawPending.count == 1 || actions.contains(.cancelAll))
    }
}

/// A block operation outside any queue, whose completion the threads share.
private struct BlockArena: Arena {
    enum Action: CaseIterable { case start, complete, finish, cancel }

    private let completions = Recorder<@Sendable () -> Void>()
    private let ends = DispatchSemaphore(value: 0)
    private let operation: AsyncBlockOperation

    init(stage: Stage) {
        operation = AsyncBlockOperation { [completions, token = stage.token(0)] finish in
            withExtendedLifetime(token) { completions.record(finish) }
        }
        operation.completionBlock = { [ends, token = stage.token(0)] in
            withExtendedLifetime(token) { _ = ends.signal() }
        }
    }

    func perform(_ action: Action) {
        switch action {
        case .start: operation.start()
        case .complete:
            operation.start()
            completions.elements.first?()
        case .finish: operation.finish()
        case .cancel: operation.cancel()
        }
    }

    func isSound(after actions: [Action]) -> Bool {
        perform(.complete)
        ends.wait()
        return operation.isFinished && !operation.isExecuting && ends.wait(timeout: .now()) == .timedOut
            && (completions.count == 1 || (completions.count == 0 && actions.contains(.cancel)))
    }
}

extension Races {
    struct OperationRaceTests {
        @Test(arguments: OperationArena.Action.pairs)
        fileprivate func theQueueDrainsAndThePromiseSettlesFirst(pair: [OperationArena.Action]) async throws {
            try await OperationArena.race(pair)
        }

        @Test(arguments: BlockArena.Action.pairs)
        fileprivate func aBlockRunsAtMostOnceAndFinishesOnce(pair: [BlockArena.Action]) async throws {
            try await BlockArena.race(pair)
        }
    }
}
