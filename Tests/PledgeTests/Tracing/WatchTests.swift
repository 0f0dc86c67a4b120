import Foundation
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

/// The watch, turned on in a process of its own, and what it reports.
private struct Watcher {
    let events = Recorder<LogEvent>()

    init(after patience: DispatchTimeInterval? = .milliseconds(20)) {
        conf.Q = (nil, nil)
        conf.logHandler = events.record
        if let patience { conf.reportStalls(after: patience) }
    }

    /// Every stall so far, once the watch has had time to find all that there are.
    ///
    /// It reports the oldest first, so a stall planted now comes after them. A handler's wait counts only from the look
    /// that first sees it, which takes a second plant.
    func stalls() async -> [PromiseTrace] {
        for _ in 0..<2 {
            let (plant, name) = (Work<Int>(), "plant \(events.count)")
            plant.resolver.waits(for: name)
            var seen = events.elements
            while !seen.contains(where: { $0.stall?.names == [name] }) {
                seen = await events.elements(awaiting: seen.count + 1)
            }
            plant.resolver.fulfill(0)
        }
        return events.elements.compactMap(\.stall).filter { $0.names.last?.hasPrefix("plant ") != true }
    }
}

extension LogEvent {
    fileprivate var stall: PromiseTrace? { if case .stalled(let trace) = self { trace } else { nil } }
}

@Suite(.strict, .timeLimit(.minutes(5))) struct WatchTests {
    @Test func aStoredResolverIsReportedOnceWithItsWholeChain() async {
        await #expect(processExitsWith: .success) { await WatchTests.storeAResolver() }
    }

    /// Not inside the macro, where `#line` is the same on every line.
    private static func storeAResolver() async {
        let (watcher, start) = (Watcher(after: .seconds(3_600)), UInt(#line))
        let work = Work<Int>()
        work.promise.map { $0 }.cauterize().named("load")
        conf.reportStalls(after: .milliseconds(20))
        _ = await watcher.stalls()
        let texts = await watcher.stalls().map { $0.text(from: start) }
        #expect(texts == ["\"load\" (+2) is waiting for\n  a resolver that has not been called (+1)"])
        #expect(watcher.events.elements[0].description.contains("give it a timeout.\n\"load\" ("))
        work.resolver.fulfill(1)
    }

    @Test func manyCausesOfOneChainAndManyChainsOfOneCauseAreOneReportEach() async {
        await #expect(processExitsWith: .success) {
            let watcher = Watcher(after: .seconds(3_600))
            let (inputs, shared) = ((0..<100).map { _ in Work<Int>() }, Work<Int>())
            when(fulfilled: inputs.map(\.promise)).cauterize().named("join")
            for _ in 0..<100 { shared.promise.cauterize().named("consumer") }
            conf.reportStalls(after: .milliseconds(20))
            #expect(await watcher.stalls().map(\.names) == [["join"], ["consumer"]])
            inputs[0].resolver.fulfill(0)
            #expect(await watcher.stalls().count == 2)
            withExtendedLifetime((inputs, shared)) {}
        }
    }

    @Test func aReportLeadsToTheStallAndNotToATimerBesideIt() async {
        await #expect(processExitsWith: .success) {
            let (watcher, work) = (Watcher(after: .seconds(3_600)), Work<Void>())
            when(fulfilled: [Promise(after(.seconds(3_600))), work.promise]).cauterize()
            conf.reportStalls(after: .milliseconds(20))
            let stalls = await watcher.stalls()
            #expect(stalls.map(\.kinds) == [["chain", "when", "resolver"]])
            #expect(stalls.first?.description.contains("input 2 of 2") == true)
            work.resolver.fulfill(())
        }
    }

    @Test func aTaskThatDoesNotEndIsReported() async {
        await #expect(processExitsWith: .success) {
            let watcher = Watcher()
            let sleeper = Promise { try await Task.sleep(for: .seconds(3_600)) }
            #expect(await watcher.stalls().map(\.names) == [["a task"]])
            sleeper.cancel()
            _ = try? await sleeper.async()
        }
    }

    @Test func aRefreshThatWaitsForItselfThroughATimeoutIsARing() async {
        await #expect(processExitsWith: .success) {
            let (watcher, flights, gate) = (Watcher(after: .seconds(3_600)), SingleFlight<Int, Int>(), Work<Void>())
            let refresh = flights.run(0) {
                gate.promise.then { flights.run(0) { Promise.value(0) }.timeout(.seconds(3_600)) }
            }
            let request = refresh.cauterize().named("request")
            gate.resolver.fulfill(())
            conf.reportStalls(after: .milliseconds(20))
            _ = await watcher.stalls()
            let stalls = await watcher.stalls()
            #expect(stalls.count == 1 && stalls[0].names.first == "request" && stalls[0].kinds.last == "ring")
            #expect(stalls[0].kinds.contains("timeout") && PromiseTrace.pending.map(\.kinds) == [request.trace.kinds])
            #expect(watcher.events.elements[0].description.contains("It waits for itself"))
        }
    }

    @available(macOS 15, *)
    @Test func eachWaitInsideAnAsyncClosureIsListedByItsOwnLine() async {
        await #expect(processExitsWith: .success) { await WatchTests.waitInsideClosures() }
    }

    @available(macOS 15, *)
    private static func waitInsideClosures() async {
        let watcher = Watcher(after: .seconds(3_600))
        await withVirtualTime { clock in
            let (work, signal, start) = (Work<Int>(), Guarantee<Int>.pending(), UInt(#line))
            let first = Promise { try await work.promise.async() }
            let second = Promise { await signal.guarantee.async() }
            await clock.advance(by: .zero)
            conf.reportStalls(after: .milliseconds(20))
            let texts = await watcher.stalls().map { $0.text(from: start) }
            let causes = ["a resolver that has not been called (+0)", "a task"]
            #expect(texts.count == 4)
            for line in ["(+1)", "(+2)"] {
                #expect(
                    causes.allSatisfy { cause in
                        texts.contains { $0.hasPrefix("a chain \(line)") && $0.contains(cause) }
                    })
            }
            work.resolver.fulfill(1)
            signal.resolve(2)
            await clock.advance(by: .zero)
            #expect(first.value == 1 && second.value == 2)
        }
    }

    @Test func aRingThatNobodyWaitsForIsListedAndReportedOnce() async {
        await #expect(processExitsWith: .success) {
            let watcher = Watcher(after: .seconds(3_600))
            let (promise, resolver) = Promise<Int>.pending()
            resolver.adopt(race([promise]))
            #expect(PromiseTrace.pending.map(\.kinds.last) == ["ring"])
            conf.reportStalls(after: .milliseconds(20))
            #expect(await watcher.stalls().map(\.kinds.last) == ["ring"])
        }
    }

    @Test func aParkedMainThreadIsReported() async {
        await #expect(processExitsWith: .success) {
            let (watcher, gate, parked) = (Watcher(), DispatchSemaphore(value: 0), Recorder<Void>())
            // The test's own code must not need the main thread meanwhile.
            let stalls = await Task.detached {
                DispatchQueue.main.async {
                    parked.record(())
                    gate.wait()
                }
                defer { gate.signal() }
                await parked.elements(awaiting: 1)
                Guarantee().done(on: .main) {}
                Guarantee().get { @MainActor in }.named("actor")
                await watcher.events.elements(awaiting: 2)
                return await watcher.stalls()
            }.value
            #expect(stalls.map(\.kinds) == [["chain", "handler"], ["chain", "handler"]])
            #expect(stalls.allSatisfy { $0.description.hasSuffix("which its queue or actor has not started") })
            #expect(watcher.events.elements[0].description.contains("Find what blocks"))
        }
    }

    @Test func aLimitedJoinThatCannotStartItsNextJobIsReportedAsThat() async {
        await #expect(processExitsWith: .success) {
            let (watcher, queue) = (Watcher(after: .seconds(3_600)), ManualDispatcher())
            let first = Work<Int>()
            _ = when(fulfilled: 0..<3, concurrently: 2, on: queue) { $0 == 0 ? first.promise : .never }
            queue.runAll()
            first.resolver.fulfill(0)
            conf.reportStalls(after: .milliseconds(20))
            await watcher.events.elements(awaiting: 1)
            #expect(await watcher.stalls().map(\.kinds) == [["chain", "handler"]])
        }
    }

    @Test func timersNeverAndObservationsAreNoStalls() async {
        await #expect(processExitsWith: .success) {
            let watcher = Watcher(after: .seconds(3_600))
            let (hour, center, listener) = (Duration.seconds(3_600), NotificationCenter(), Work<Void>())
            listener.resolver.listens(for: "a tap")
            let (stream, continuation) = AsyncStream<Void>.makeStream()
            let chains: [Promise<Void>] = [
                Promise(after(hour)), Promise().delay(hour), .never, Promise.never.timeout(hour), listener.promise,
                retry(attempts: 2, backoff: .constant(hour)) { Promise<Void>.failure() },
                center.next(Notification.Name("none")), stream.first(.promise),
            ]
            conf.reportStalls(after: .milliseconds(20))
            #expect(await watcher.stalls() == [])
            #expect(PromiseTrace.pending.count == chains.count)
            for chain in chains {
                chain.cancel()
                _ = try? await chain.async()
            }
            withExtendedLifetime((center, listener, continuation)) {}
        }
    }

    @Test func aCancellationThatNoGuaranteeKeptFromAPromiseIsNotReported() async {
        await #expect(processExitsWith: .success) {
            let (watcher, work, center) = (Watcher(after: .seconds(3_600)), Work<Int>(), NotificationCenter())
            let (plain, resolve) = Guarantee<Int>.pending()
            let wanted = work.promise.recover { _ in Guarantee.value(0) }
            wanted.done { _ in }
            let innocent: [Guarantee<Void>] = [
                plain.asVoid(), after(.seconds(3_600)), when(resolved: [plain]).asVoid(), wanted.asVoid(),
                center.observe(once: Notification.Name("none")),
                work.promise.shielded().asVoid().shielded().recover { _ in },
                Promise<Int>.failure().recover { _ in plain }.asVoid(),
            ]
            for guarantee in innocent { Promise(guarantee).cancel() }
            Promise(wanted).cancel()
            work.promise.shielded().branch().cancel()
            #expect(watcher.events.elements.map(\.description) == [])
            resolve(0)
            work.resolver.fulfill(0)
        }
    }

    @Test func pendingListsEachChainUntilItEndsAndOnlyUnderTheWatch() async {
        await #expect(processExitsWith: .success) {
            let (before, watcher) = (Work<Int>(), Watcher(after: nil))
            #expect(PromiseTrace.pending == [])
            conf.reportStalls(after: .seconds(3_600))
            let (first, second) = (Work<Int>(), Work<Int>())
            first.promise.map { $0 }.timeout(.seconds(3_600)).cauterize().named("first")
            second.promise.named("second")
            #expect(PromiseTrace.pending.map(\.names) == [["second"], ["first"]])
            first.resolver.fulfill(0)
            #expect(PromiseTrace.pending.map(\.names) == [["second"]])
            conf.reportStalls(after: .never)
            #expect(PromiseTrace.pending == [] && watcher.events.count == 0)
            withExtendedLifetime((before, second)) {}
        }
    }

    @Test func theWatchKeepsNothingAlive() async {
        await #expect(processExitsWith: .success) {
            let (watcher, census) = (Watcher(), Census())
            var work = Optional(Work<Census.Token>())
            var kept = Optional(Promise<Int>.never.done { [token = census.token()] _ in _ = token })
            work?.promise.done { [token = census.token()] _ in _ = token }.cauterize()
            #expect(await watcher.stalls().count == 1 && census.live == 2 && kept?.isPending == true)
            work?.resolver.fulfill(census.token())
            (work, kept) = (nil, nil)
            await census.untilEmpty()
            #expect(PromiseTrace.pending == [])
            // Nor does it keep a resolver from being found abandoned.
            #expect(Promise<Int> { _ in }.promiseError == .abandoned)
        }
    }

    @Test func aLongChainAndAWideJoinAreEachOneShortReport() async {
        await #expect(processExitsWith: .success) {
            let watcher = Watcher(after: .seconds(3_600))
            let works = (0..<10_000).map { _ in Work<Int>() }
            _ = (0..<10_000).reduce(works[0].promise) { promise, _ in promise.map { $0 } }
            _ = when(fulfilled: works.dropFirst().map(\.promise)).asVoid()
            let listed = try await onSmallStack { PromiseTrace.pending }
            conf.reportStalls(after: .milliseconds(20))
            #expect(await watcher.stalls() == listed && listed.map(\.frames.count) == [2, 3])
            for work in works { work.promise.cancel() }
        }
    }

    @Test func theEnvironmentTurnsTheWatchOn() async {
        await #expect(processExitsWith: .success) {
            setenv("PLEDGE_STALLS", " 2e-2\n", 1)
            let (watcher, work) = (Watcher(after: nil), Work<Int>())
            #expect(await watcher.stalls().map(\.kinds) == [["chain", "resolver"]])
            work.resolver.fulfill(0)
        }
    }

    // Before Swift 6.3 an exit test can capture nothing.
    #if compiler(>=6.3)
        @Test(arguments: ["5s", "0,5", "0", "-1", "true", "nan", "inf", "1e99", "５", "1\n2", "", " "])
        func aSettingThatIsNoTimeIsExplainedOnceUnlessItIsBlank(setting: String) async throws {
            let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
                [setting = setting as String] in
                setenv("PLEDGE_STALLS", setting, 1)
                let chains = [Promise<Int>.never, .never]
                withExtendedLifetime(chains) { #expect(PromiseTrace.pending == []) }
            }
            let lines = String(decoding: try #require(result).standardErrorContent, as: UTF8.self).split(
                separator: "\n")
            let message =
                "Pledge: The watch is off: PLEDGE_STALLS is \"\(setting.replacing("\n", with: "\\n"))\". "
                + "Set it to a number of seconds above 0, with no unit, such as 5 or 0.5."
            #expect(
                lines.filter { $0.hasPrefix("Pledge") } == (setting.allSatisfy(\.isWhitespace) ? [] : [message[...]]))
        }
    #endif
}
