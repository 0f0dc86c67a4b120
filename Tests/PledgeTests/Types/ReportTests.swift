import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous) struct ReportTests {
    func messages(_ body: () -> Void) -> [String] {
        Reports.during(body).map(\.description)
    }

    @Test func anUnhandledRejectionIsReportedOnceWithTheStepThatThrew() {
        let line = #line + 3
        let reports = messages {
            let shared = Promise.value(1)
                .map { _ in throw TestError(5) }
            _ = shared.ensure {}.map {}
            _ = shared.map {}
        }
        #expect(reports.count == 1)
        #expect(
            reports.allSatisfy { $0.contains("\(#fileID):\(line) ") && $0.contains("code: 5") && $0.contains("catch") })
    }

    static let waysToLook: [@Sendable (Promise<Int>) -> Void] = [
        { $0.catch { _ in } }, { _ = $0.recover { _ in Promise.value(1) } }, { _ = $0.error }, { _ = $0.result },
        { $0.pipe { _ in } }, { _ = $0.tap { _ in } }, { _ = when(resolved: $0) }, { _ = try? $0.wait() },
        { _ = $0.catch(only: TestError.self) { _ in } }, { when(fulfilled: $0, $0).catch { _ in } },
        { race(fulfilled: $0).catch { _ in } }, { $0.complete { _ in } },
    ]

    static let waysNotToLook: [@Sendable (Promise<Int>) -> Void] = [
        { _ = $0.isPending }, { _ = $0.value }, { _ = $0.isCancelled }, { _ = $0.ensure {} }, { _ = $0.shielded() },
        { _ = $0.catch(only: PromiseError.self) { _ in } }, { _ = when(fulfilled: $0, $0) }, { _ = race($0) },
        { _ = race(fulfilled: $0) }, { promise in _ = retry(attempts: 2, backoff: .atOnce) { promise }.ensure {} },
        { promise in _ = when(fulfilled: [1], concurrently: 1) { _ in promise } },
        { $0.cancelled(with: CancellationScope()) },
    ]

    @Test(arguments: waysToLook.indices) func aRejectionThatWasLookedAtIsNotReported(way: Int) {
        #expect(messages { Self.waysToLook[way](.failure()) } == [])
    }

    @Test(arguments: waysNotToLook.indices) func passingARejectionOnIsNotLookingAtIt(way: Int) {
        #expect(messages { Self.waysNotToLook[way](.failure()) }.count == 1)
    }

    @Test func cancellationsAndLosersAreNotReports() {
        let silent = messages {
            let (loser, cached, manual) = (Work<Int>(), Work<Int>(), ManualDispatcher())
            _ = race(loser.promise.map { $0 }, Promise.value(1))
            loser.resolver.reject(TestError())
            cached.promise.shielded().branch().cancel()
            cached.resolver.reject(TestError())
            Promise<Int>.failure().catch(on: manual) { _ in }.cancel()
            manual.runAll()
            Promise<Int> { seal in seal.onCancel { _ = seal } }.map { $0 }.cancel()
            _ = Promise<Int>(error: PromiseError.cancelled)
        }
        #expect(silent == [])
    }

    @Test func anAbandonedResolverIsReportedAndCaught() {
        let events = Recorder<String>()
        let line = #line + 2
        let reports = messages {
            let promise = Promise<Int> { _ in }
            promise.ensure { events.record("ensure") }.catch { _ in events.record("catch") }
            #expect(promise.promiseError == .abandoned)
        }
        #expect(events.elements == ["ensure", "catch"])
        #expect(reports.count == 1 && reports.allSatisfy { $0.contains("\(#fileID):\(line) ") && $0.contains("never") })
    }

    @Test func anAbandonedGuaranteeStaysPendingAndAbandonsThePromisesAfterIt() {
        let (census, piped) = (Census(), Recorder<Void>())
        let reports = messages {
            var pending = Optional(Guarantee<Int>.pending())
            let guarantee = pending!.guarantee.map { [token = census.token()] _ in _ = token }
            guarantee.pipe { _ in piped.record(()) }
            let promise = guarantee.then { Promise() }
            pending = nil
            #expect(guarantee.isPending && guarantee.error == nil && promise.promiseError == .abandoned)
            #expect(census.live == 0 && piped.count == 0)
        }
        #expect(reports.count == 1)
    }

    @Test func aLateConsumerSeesTheCancellationAndIsReportedOnce() {
        let reports = messages {
            let work = Work<Int>()
            work.promise.branch().cancel()
            #expect(work.promise.branch().endedInCancellation && work.promise.branch().endedInCancellation)
        }
        #expect(reports.count == 1 && reports.allSatisfy { $0.contains("shielded()") })
    }

    @Test func aLateConsumerOfAPromiseCancelledOnPurposeIsNotReported() {
        let work = Work<Int>()
        work.promise.cancel()
        #expect(messages { _ = work.promise.branch() } == [])
    }

    @Test func cauterizeReportsErrorsButNotCancellation() {
        #expect(messages { Promise<Int>.failure(3).cauterize() }.map { $0.contains("code: 3") } == [true])
        #expect(messages { Promise<Int>.never.cauterize().cancel() } == [])
    }

    @available(macOS 15, *)
    @Test func logReportsTheOutcomeAndDuration() async {
        let reports = await Reports.during {
            await withVirtualTime { clock in
                Promise.value(1).delay(.seconds(2)).log("one")
                await clock.advance(by: .seconds(5))
            }
        }
        #expect(reports.map(\.description) == ["one: fulfilled after 2.0 seconds with 1"])
    }

    @Test func logChangesNeitherCancellationNorReports() {
        let work = Work<Int>()
        let cancelled = messages { work.promise.log("work").branch().cancel() }
        #expect(work.stopCount == 1 && cancelled.map { $0.hasPrefix("work: cancelled") } == [true])
        #expect(messages { Promise<Int>.failure().log("x") }.count == 2)
    }

    @Test func reportsGoToStandardErrorByDefault() async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            _ = Promise<Int>(error: TestError(9))
        }
        let printed = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(
            printed.contains("Pledge: A chain was rejected at")
        )
    }

    /// The filter keeps the known issue out of the run's summary, and lets through the complaint that there was none.
    @Test(.filterIssues { if case .knownIssueNotRecorded = $0.kind { true } else { false } })
    func aReportThatNoTestAskedForIsAnIssue() {
        withKnownIssue { _ = Promise<Int>.pending() }
    }

}
