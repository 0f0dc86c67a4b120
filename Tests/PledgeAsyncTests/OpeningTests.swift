import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// Gives a connection one second after its timeout.
@Sendable private func connectLate() async throws -> String {
    try await withTimeout(.seconds(1)) {
        await linger(2)
        return Task.isCancelled ? "late connection" : "connection"
    }
}

/// Runs `open` and `use` in one form of `withResource`, and notes what is closed.
private func lend(
    withPromises: Bool, noting closed: Recorder<String>, open: @escaping @Sendable () async throws -> String,
    use: @escaping @Sendable () async throws -> Void = {}
) async throws {
    guard withPromises else {
        return try await withResource(open: open, close: { closed.record($0) }) { _ in try await use() }
    }
    try await withResource(acquire: { Promise { try await open() } }, release: { .value(closed.record($0)) }) { _ in
        Promise { try await use() }
    }.async()
}

/// What `withTimeout` does with a late value in and around the opening of a resource.
@Suite(.strict, .timeLimit(.minutes(5))) struct OpeningTests {
    @available(macOS 15, *)
    @Test(arguments: [Form.queue, .latest, .retry, .timeout, .map, .resource], [false, true])
    func aResourceThatComesAfterItsTimeoutIsClosed(form: Form, withPromises: Bool) async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let closed = Recorder<String>()
            try await lend(withPromises: withPromises, noting: closed) { try await form.run(connectLate) }
            #expect(closed.elements == ["late connection"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func soIsOneThatComesThroughHandlers(withPromises: Bool) async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let closed = Recorder<String>()
            try await lend(withPromises: withPromises, noting: closed) {
                try await after(.seconds(1)).then {
                    retry(attempts: 3, backoff: .atOnce) {
                        PromiseQueue(concurrently: 1).run { Promise { try await connectLate() } }
                    }
                }.async()
            }
            #expect(closed.elements == ["late connection"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func anOpeningThatHeedsItsTimeoutTimesOut(withPromises: Bool) async {
        await withVirtualTime(advancing: .automatically) { clock in
            let closed = Recorder<String>()
            await #expect(throws: PromiseError.timedOut) {
                try await lend(withPromises: withPromises, noting: closed) {
                    try await withTimeout(.seconds(1)) { try await rest(60) }
                    return "connection"
                }
            }
            #expect(closed.count == 0 && clock.elapsed == .seconds(1))
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func theUseGetsNoLateValue(withPromises: Bool) async {
        await withVirtualTime(advancing: .automatically) { _ in
            let closed = Recorder<String>()
            await #expect(throws: PromiseError.timedOut) {
                try await lend(
                    withPromises: withPromises, noting: closed, open: { "file" }, use: { _ = try await connectLate() })
            }
            #expect(closed.elements == ["file"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true], [false, true])
    func norDoesATaskThatTheOpeningHasLeftRunning(withPromises: Bool, openingFails: Bool) async {
        await withVirtualTime(advancing: .automatically) { _ in
            let heartbeats = Recorder<Promise<String>>()
            try? await lend(withPromises: withPromises, noting: Recorder()) {
                heartbeats.record(Promise { try await connectLate() })
                if openingFails { throw TestError() }
                return "file"
            } use: {
                try await rest(60)
            }
            await #expect(throws: PromiseError.timedOut) { try await heartbeats.elements.first?.async() }
        }
    }

    @Test func norDoesItWhileTheUseWaitsForItsDispatcher() async {
        let dispatcher = ManualDispatcher()
        let opened = Guarantee<Void>.pending()
        let heartbeats = Recorder<Promise<Void>>()
        let heartbeat: @Sendable () async throws -> Void = {
            await opened.guarantee.async()
            try await withTimeout(.milliseconds(50)) { _ = try? await rest(3_600) }
        }
        let acquire: @Sendable () -> Promise<Void> = {
            heartbeats.record(Promise { try await heartbeat() })
            return Promise()
        }
        let used = withResource(on: dispatcher, acquire: acquire, release: { Guarantee() }) { Promise() }
        dispatcher.runNext()
        opened.resolve(())
        await #expect(throws: PromiseError.timedOut) { try await heartbeats.elements.first?.async() }
        #expect(used.isPending)
        dispatcher.runAll()
        #expect(used.isFulfilled)
    }

    @available(macOS 15, *)
    @Test(arguments: [Form.flight, .cache], [false, true])
    func norDoesALoadThatTheOpeningShares(form: Form, withPromises: Bool) async {
        await withVirtualTime(advancing: .automatically) { clock in
            await #expect(throws: PromiseError.timedOut) {
                try await lend(withPromises: withPromises, noting: Recorder()) {
                    "\(try await form.run { try await withTimeout(.milliseconds(3_500)) { await countTenRows() } }) rows"
                }
            }
            #expect(clock.elapsed == .milliseconds(3_500))
        }
    }

    @available(macOS 15, *)
    @Test func norDoesAnotherCallersHandlerThatTheOpeningSetsOff() async throws {
        try await withVirtualTime(advancing: .automatically) { _ in
            let start = Promise<Void>.pending()
            let other = start.promise.then(on: nil) { Promise { try await connectLate() } }
            try await lend(withPromises: false, noting: Recorder()) {
                start.resolver.fulfill(())
                try await rest(60)
                return "file"
            }
            #expect(other.promiseError == .timedOut)
        }
    }

    @available(macOS 15, *)
    @Test func norDoesABatch() async {
        await withVirtualTime(advancing: .automatically) { _ in
            let batcher = PromiseBatcher<Int, String>(maxSize: 1, window: .zero) { _ in [0: try await connectLate()] }
            await #expect(throws: PromiseError.timedOut) {
                try await lend(withPromises: false, noting: Recorder()) { try await batcher.value(for: 0) }
            }
        }
    }
}
