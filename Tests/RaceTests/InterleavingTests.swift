import Foundation
import PledgeAdapters
import TestSupport
import Testing

extension Races {
    /// Interleavings too narrow to meet by chance. A hook, a predicate or an actor holds each one open.
    struct InterleavingTests {
        @Test func twoTasksCancelledAtOnceMaySettleEachOthersPromises() async throws {
            try await onSmallStack {
                let stage = Stage(number: 0, live: Watched(0))
                let requests = [Work<Token>(), Work<Token>()]
                let (stopping, returned, seen) = (Watched(0), Watched(0), Watched<[Ending]>([]))
                // The requests share a connection, so stopping one fails the other.
                for (request, other) in zip(requests, requests.reversed()) {
                    request.resolver.onCancel {
                        stopping.update { $0 += 1 }
                        _ = try? stopping.wait("both hooks to start") { $0 == 2 }
                        other.resolver.reject(TestError())
                    }
                }
                for task in requests.map({ stage.awaiting($0.promise, into: seen) }) {
                    Thread.detachNewThread {
                        task.cancel()
                        returned.update { $0 += 1 }
                    }
                }
                try returned.wait("both cancellations to return") { $0 == 2 }
                try seen.wait("both awaits to end") { $0 == [.cancelled, .cancelled] }
            }
        }

        @Test func aLimitKeepsAJobOnNeverForItsCleanup() {
            let cleanups = Watched(0)
            let all = when(fulfilled: [0], concurrently: 1, on: nil) { _ in
                Promise<Int>.never.ensure(on: nil) { cleanups.update { $0 += 1 } }
            }
            all.cancel()
            #expect(cleanups.value == 1)
        }

        @Test func cancellingALimitMarksItsJobsBeforeReturningAtAnyDepth() {
            let (job, wasMarked) = (Work<Int>(), Watched(false))
            let all = when(fulfilled: [0], concurrently: 1, on: nil) { _ in job.promise }
            nested(40) {
                all.cancel()
                wasMarked.update { $0 = job.promise.isCancelled }
            }
            #expect(wasMarked.value)
        }

        @Test func noAttemptStartsAfterARetryIsCancelled() {
            let (first, calls) = (Work<Int>(), Watched(0))
            let handle = Watched<Promise<Int>?>(nil)
            let retrying = retry(attempts: 1_000, backoff: .atOnce, on: nil) { () -> Promise<Int> in
                let call = calls.update { calls in
                    calls += 1
                    return calls
                }
                if call == 3 { handle.value?.cancel() }
                return call == 1 ? first.promise : Promise(error: TestError())
            }
            handle.update { $0 = retrying }
            first.resolver.reject(TestError())
            #expect(retrying.isCancelled && retrying.isRejected)
            #expect(calls.value == 3)
        }

        @Test func aRetryCancelledWhileItJudgesAnErrorStartsNoAttempt() {
            let (first, calls) = (Work<Int>(), Watched(0))
            let handle = Watched<Promise<Int>?>(nil)
            let shouldRetry: @Sendable (any Error) -> Bool = { _ in
                handle.value?.cancel()
                return true
            }
            let retrying = retry(attempts: 2, backoff: .atOnce, if: shouldRetry, on: nil) { () -> Promise<Int> in
                calls.update { $0 += 1 }
                return first.promise
            }
            handle.update { $0 = retrying }
            first.resolver.reject(TestError())
            #expect(calls.value == 1)
        }

        @MainActor @Test func anAsyncMapCancelledOnItsActorDoesNotStartThere() async throws {
            let (source, calls) = (Work<Int>(), Watched(0))
            let (mapped, hasSettled) = (source.promise.asyncMap { _ in calls.update { $0 += 1 } }, Watched(false))
            Thread.detachNewThread {
                source.resolver.fulfill(0)
                hasSettled.update { $0 = true }
            }
            // This keeps the actor, so the transform has its value and has yet to start.
            try hasSettled.wait("the other thread to settle the source") { $0 }
            mapped.cancel()
            await #expect(throws: CancellationError.self) { try await mapped.async() }
            #expect(calls.value == 0)
        }

        @Test func aDetachedConsumerTakesItsTurnThoughItsSourceCollapses() {
            let (start, inner) = (Guarantee<Void>.pending(), Guarantee<Int>.pending())
            let relay = Watched<Guarantee<Int>?>(start.guarantee.then(on: nil) { inner.guarantee })
            let (other, cleanups) = (Work<Int>(), Watched(0))
            let consumer = relay.value!.asPromise().ensure(on: nil) { cleanups.update { $0 += 1 } }
            // This runs when the consumer has been detached and has not yet fired.
            other.resolver.onCancel {
                _ = relay.update { $0.take() }.map { Promise($0) }
                start.resolve(())
            }
            when(fulfilled: [other.promise, consumer]).cancel()
            inner.resolve(0)
            #expect(cleanups.value == 1)
            #expect(consumer.error is CancellationError)
        }
    }
}
