import Foundation
import PledgeAsync
import TestSupport
import Testing

/// An error that tells of a cancellation, on its way out of an async closure whose own promise nobody cancelled.
@Suite(.strict) struct StrayCancellationTests {
    static let errors: [any Error] = [CancellationError(), URLError(.cancelled)]

    let starts = Recorder<Void>()

    @Test(arguments: errors, [false, true]) func itIsNotRetried(error: any Error, isAsync: Bool) async {
        @Sendable func attempt() async throws -> Int {
            starts.record(())
            throw error
        }
        let thrown = await #expect(throws: (any Error).self) {
            if isAsync { return try await withRetry(attempts: 3, backoff: .atOnce) { try await attempt() } }
            return try await retry(attempts: 3, backoff: .atOnce, on: nil) { Promise(operation: attempt) }.async()
        }
        #expect(starts.count == 1 && thrown?.isCancelled == true)
    }

    @Test(arguments: errors) func itReachesCatch(error: any Error) async {
        let work: [Promise<Void>] = [
            Promise(operation: { throw error }), Promise().asyncMap { throw error }, Promise(Task { throw error }),
            retry(attempts: 2, backoff: .atOnce) { Promise(operation: { throw error }) }.timeout(.seconds(3_600)),
        ]
        let caught = Recorder<Bool>()
        for promise in work { await promise.catch { caught.record($0.isCancelled) }.async() }
        #expect(caught.elements == [true, true, true, true])
    }

    @Test func anErrorThatEndsAChainQuietlyStillDoes() async {
        let work: [Promise<Void>] = [
            Promise(operation: { throw PromiseError.cancelled }), Promise { $0.reject(URLError(.cancelled)) },
        ]
        for promise in work { await promise.catch { _ in starts.record(()) }.async() }
        #expect(starts.count == 0 && work.allSatisfy(\.isCancelled))
    }

    @Test func aRequestThatACancellationOfItsPromiseStopsIsNoFailure() async {
        let request = Promise<Void> {
            starts.record(())
            try? await Promise<Void>.never.async()
            throw URLError(.cancelled)
        }
        let chain = request.catch { _ in starts.record(()) }
        await starts.elements(awaiting: 1)
        request.cancel()
        await chain.async()
        #expect(starts.count == 1)
    }
}
