import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct PendingTraceTests {
    @available(macOS 15, *)
    @Test func aTraceIsThePathToWhatThePromiseWaitsFor() async {
        await withVirtualTime { clock in
            let start: UInt = #line
            let image = Work<Int>()
            let parts = when(fulfilled: [Promise.value(1), image.promise.map { $0 }, Promise.value(3)])
            let feed = parts.timeout(.seconds(60)).named("load feed")
            await clock.advance(by: .seconds(12))
            #expect(
                feed.trace.text(from: start) == """
                    "load feed" (+3) is waiting for
                      timeout (+3), with 48 s left
                      when, input 2 of 3 (+2)
                      a resolver that has not been called (+1)
                    """)
            #expect(feed.trace.kinds == ["chain", "timeout", "when", "resolver"] && feed.trace.names == ["load feed"])
            image.resolver.fulfill(2)
        }
    }

    @Test(arguments: Passage.all) func aTraceReachesTheResolverThroughEveryOperator(passage: Passage) {
        let (work, line) = (Work<Int>(), UInt(#line))
        let last = passage.apply(work.promise).trace.frames.last
        #expect(last?.kind == "resolver" && last?.file == #fileID && last?.line == line)
        work.resolver.fulfill(1)
    }

    @Test func aTraceNamesTheStepThatCalledAHelper() {
        let start: UInt = #line
        let slow = Work<Int>()
        let chain = Promise.value(0).then { _ in Promise.value(1) }
            .then { _ in slow.promise }
            .map { $0 }
        #expect(
            chain.trace.text(from: start) == """
                a chain (+4) is waiting for
                  then (+3)
                  a resolver that has not been called (+1)
                """)
        slow.resolver.fulfill(1)
    }

    @Test func aTraceNamesTheStepsThatAnAdoptionHasDropped() throws {
        let (start, slow, queue) = (UInt(#line), Work<Int>(), ManualDispatcher())
        let inner = { @Sendable in Promise().then(on: queue) { slow.promise } }
        let middle = { @Sendable in Promise().then(on: queue, inner).named("middle") }
        let outer = Promise().then(on: queue, middle)
        queue.runAll()
        #expect(outer.trace.frames.map { $0.line - start } == [3, 2, 1, 0] && outer.trace.names == ["middle"])
        slow.resolver.reject(TestError())
        #expect(outer.trace.frames.map { $0.line - start } == [0, 1, 2, 3] && outer.trace.names == ["middle"])
        #expect(outer.testError == TestError())
    }

    @Test func aTraceMovesOnAsInputsArrive() {
        let works = [Work<Int>(), Work<Int>(), Work<Int>()]
        let all = when(resolved: works.map(\.promise))
        for (index, work) in works.enumerated() {
            #expect(all.trace.frames[1].description.hasPrefix("when(resolved:), input \(index + 1) of 3"))
            work.resolver.fulfill(0)
        }
        #expect(all.trace.frames == [] && all.trace.description == "the promise is fulfilled")
    }

    @Test func aLimitedJoinNamesItsOldestRunningJob() {
        let work = Work<Int>()
        let all = when(fulfilled: 1...9, concurrently: 2) { $0 < 4 ? Promise.value($0) : work.promise }
        #expect(all.trace.frames[1].description.hasPrefix("when, job 4 "))
        work.resolver.fulfill(0)
    }

    @available(macOS 15, *)
    @Test func aTimerSaysHowLongIsLeft() async {
        await withVirtualTime { clock in
            let start: UInt = #line
            let (pause, delayed) = (after(.seconds(2)), Promise.value(1).delay(.seconds(30)))
            let again = retry(attempts: 2, backoff: .constant(.seconds(5))) { Promise<Int>.failure() }
            await clock.advance(by: .milliseconds(500))
            #expect(pause.trace.text(from: start).hasSuffix("\n  after, with 1500 ms left (+1)"))
            #expect(delayed.trace.text(from: start).hasSuffix("\n  delay, with 30 s left (+1)"))
            #expect(again.trace.text(from: start).hasSuffix("\n  retry (+2)\n  delay, with 4500 ms left (+2)"))
        }
    }

    @Test func aHandlerIsQueuedAndThenRunning() {
        let (queue, own, seen) = (ManualDispatcher(), Recorder<Finalizer>(), Recorder<String>())
        let start: UInt = #line
        let chain = Promise().ensure(on: queue) { seen.record(own.elements[0].trace.text(from: start)) }.cauterize()
        own.record(chain)
        let head = "a chain (+1) is waiting for\n  the handler of ensure (+1), "
        #expect(chain.trace.text(from: start) == head + "which its queue or actor has not started")
        queue.runAll()
        #expect(seen.elements == [head + "which is running or about to"])
    }

    @Test func aCancelledChainShowsTheCleanupThatItWaitsFor() {
        let start: UInt = #line
        let (cleanup, finish) = Guarantee<Void>.pending()
        let chain = firstly { Promise<Int>.never }.ensureThen { cleanup }
        chain.cancel()
        #expect(
            chain.trace.text(from: start) == """
                a chain (+2) is waiting for
                  the cleanup of ensureThen (+2)
                  a resolver that has not been called (+1)
                """)
        finish(())
        #expect(chain.trace.frames == [] && chain.trace.description == "the promise was cancelled")
    }

    @Test func aTraceShowsNoPlaceInsideTheLibrary() {
        #expect(Promise<Int>.never.trace.description == "a chain is waiting for\n  nothing but a cancellation")
    }

    @Test func aResolverCanSayWhatItsWorkIs() {
        let (work, start) = (Work<Int>(), UInt(#line))
        work.resolver.waits(for: "the user's answer")
        #expect(work.promise.trace.text(from: start).hasSuffix("\n  the user's answer (+0)"))
        #expect(work.promise.trace.names == ["the user's answer"])
        work.resolver.fulfill(1)
    }

    @available(macOS 15, *)
    @Test func aTraceStopsAtAnAsyncClosure() async {
        await withVirtualTime { clock in
            let start: UInt = #line
            let work = Work<Int>()
            let body = Promise {
                try await withTimeout(.seconds(10)) { try await work.promise.async() }
            }
            let mapped = Promise().asyncMap { try await work.promise.async() }
            await clock.advance(by: .zero)
            #expect(body.trace.text(from: start).hasSuffix("\n  a task (+2)"))
            #expect(mapped.trace.text(from: start).hasSuffix("\n  a task (+5)"))
            work.resolver.fulfill(1)
            await clock.advance(by: .zero)
            #expect(body.value == 1 && mapped.value == 1)
        }
    }

    @Test func aRingEndsTheTrace() {
        let start: UInt = #line
        let (token, resolver) = Promise<Int>.pending()
        resolver.adopt(firstly { token.timeout(.seconds(3_600)) })
        #expect(token.trace.kinds == ["chain", "chain", "timeout", "ring"])
        #expect(token.trace.text(from: start).hasSuffix("\n  a chain (+1), again: this is a ring"))
        token.cancel()
        #expect(token.endedInCancellation)
    }

    @Test func guaranteesAndFinalizersHaveNamesAndTraces() {
        let (guarantee, resolve) = Guarantee<Int>.pending()
        let end = guarantee.named("inner").done { _ in throw TestError() }.catch { _ in }.named("outer")
        #expect(guarantee.trace.names == ["inner"] && end.trace.names == ["outer", "inner"])
        resolve(1)
    }

    @Test func namingChangesNothingElse() {
        let work = Work<Int>()
        #expect(work.promise.named("first").named("second") === work.promise)
        #expect(work.promise.trace.names == ["second"])
        work.promise.branch().cancel()
        #expect(work.stopCount == 1)
    }

    @Test func aNameCannotPassForAFrameOrFloodATrace() {
        let (work, name) = (Work<Int>(), "a\n  b\u{2028}c\u{1B}é")
        work.resolver.waits(for: String(repeating: "x", count: 100_000))
        let trace = work.promise.named(name).trace
        #expect(trace.description.hasPrefix(#""a\n  b\u{2028}c\u{1B}é" ("#) && trace.names.first == name)
        #expect(trace.description.count < 500 && trace.description.contains("x… ("))
        work.resolver.fulfill(1)
    }

    @Test func aTraceKeepsNothingOfItsChain() {
        let census = Census()
        let trace = Promise<Int>.never.done { [token = census.token()] _ in _ = token }.named("kept").trace
        #expect(census.live == 0 && trace.names == ["kept"])
    }
}
