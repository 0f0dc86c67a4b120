import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .timeLimit(.minutes(5))) struct StallTests {
    /// Runs a test that stalls, and gives the kind of the last frame of each trace in its error.
    @available(macOS 15, *)
    func causes(advancing: VirtualClock.Advancing, _ body: (VirtualClock) async throws -> Void) async -> [String?] {
        var stall: VirtualClock.Stall?
        let reports = await Reports.during {
            stall = await #expect(throws: VirtualClock.Stall.self) {
                try await withVirtualTime(advancing: advancing, patience: .milliseconds(20), body)
            }
        }
        let traces = reports.map { if case .virtualTimeStalled(let trace) = $0 { trace } else { PromiseTrace?.none } }
        #expect(traces == stall?.traces)
        return stall?.traces.map(\.frames.last?.kind) ?? []
    }

    @available(macOS 15, *)
    @Test func aWaitForAResolverThrowsItsTrace() async {
        let (work, line) = (Work<Void>(), #line)
        let reports = await Reports.during {
            let stall = await #expect(throws: VirtualClock.Stall.self) {
                try await withVirtualTime(advancing: .automatically, patience: .milliseconds(20)) { _ in
                    try await after(.seconds(60)).then { work.promise }.named("load").async()
                }
            }
            #expect(stall?.description.contains("\"load\"") == true)
            #expect(stall?.description.hasSuffix("a resolver that has not been called (\(#fileID):\(line))") == true)
        }
        #expect(reports.count == 1 && reports.description.contains("A test is waiting") && work.stopCount == 1)
    }

    @available(macOS 15, *)
    @Test func aWaitForATimerThatNobodyAdvancesIsAStall() async {
        #expect(await causes(advancing: .manually) { _ in try await Promise(after(.seconds(1))).async() } == ["after"])
        #expect(await causes(advancing: .manually) { try await $0.sleep(for: .seconds(1)) } == ["delay"])
    }

    @available(macOS 15, *)
    @Test func aWaitInsideAnAsyncClosureIsListedBesideTheWaitForThatClosure() async {
        let causes = await causes(advancing: .automatically) { _ in
            try await Promise { try await Promise<Void>.never.async() }.async()
        }
        #expect(causes == ["resolver", "never"])
    }

    @available(macOS 15, *)
    @Test func aGuaranteeIsReportedOnceAndStillAwaited() async {
        let (guarantee, resolve) = Guarantee<Int>.pending()
        let reports = await Reports.during {
            await withVirtualTime(advancing: .automatically, patience: .milliseconds(20)) { _ in
                // This await is cancelled once both have been reported.
                let sibling = Promise { try await Promise<Void>.never.async() }.ensure(on: nil) { resolve(1) }
                #expect(await guarantee.async() == 1)
                #expect(sibling.endedInCancellation)
            }
        }
        #expect(reports.count == 2)
    }

    @available(macOS 15, *)
    @Test func aWaitForHeldWorkIsNoStall() async throws {
        try await withVirtualTime(advancing: .automatically, grace: .seconds(600), patience: .zero) { _ in
            let value = try await Promise {
                try await Task.sleep(for: .milliseconds(30))
                return 1
            }.holdingVirtualTime().async()
            #expect(value == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aCancellationOfTheTestsOwnIsNoStall() async {
        await #expect(throws: CancellationError.self) {
            try await withVirtualTime(advancing: .automatically) { _ in throw CancellationError() }
        }
    }
}
