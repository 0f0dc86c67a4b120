import Foundation
import PledgeAdapters
import TestSupport
import Testing

/// Which of a tool's two forms a test uses.
enum Form: CaseIterable {
    case async, promise
}

private struct Connection {
    func names() -> Promise<[String]> { api.call("names") { ["ada"] } }
    func close() -> Guarantee<Void> { Guarantee { done in _ = api.start("close") { done(()) } } }
}

private struct AsyncConnection {
    func names() async throws -> [String] { try await Connection().names().async() }
    func close() async { await Connection().close().async() }
}

extension PromiseService {
    fileprivate func connect() -> Promise<Connection> { api.call("connect") { Connection() } }
}

extension Service {
    fileprivate func connect() async throws -> AsyncConnection {
        try await call("connect") { AsyncConnection() }.async()
    }
}

extension RecipeTests {
    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aTimeoutStopsItsRequest(in form: Form) async throws {
        await Run.once { run in
            @MainActor func start() -> Promise<User> {
                if form == .promise {
                    // In the manual:
                    let userPromise = service.user().timeout(.seconds(10))
                    // End.
                    return userPromise
                }
                return Promise {
                    // In the manual:
                    let user = try await withTimeout(.seconds(10)) { try await api.user() }
                    // End.
                    return user
                }
            }
            let result = start()
            await run.clock.advance(by: .seconds(9))
            #expect(result.isPending && api.state.open.count == 1)
            await run.clock.advance(by: .seconds(1))
            #expect(result.error as? PromiseError == .timedOut)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aRetryStopsInAnAttemptOrAWait(in form: Form) async throws {
        try await Run.atEveryStep { run in
            @MainActor func start() -> Promise<[String]> {
                if form == .promise {
                    // In the manual:
                    let feedPromise = retry(attempts: 5) { service.feed() }
                    // End.
                    return feedPromise
                }
                return Promise {
                    // In the manual:
                    let feed = try await withRetry(attempts: 5) { try await api.feed() }
                    // End.
                    return feed
                }
            }
            var result = start()
            await run.restart {
                result.cancel()
                result = start()
            }
            await run.finish { #expect(api.state.open.count == 1) }
            #expect(result.value == ["post"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func itemsGoFourAtATimeAndKeepTheirOrder(in form: Form) async throws {
        try await Run.atEveryStep { run in
            @MainActor func start(_ ids: [Int]) -> Promise<[Data]> {
                if form == .promise {
                    // In the manual:
                    let photosPromise = when(fulfilled: ids, concurrently: 4) { service.photo($0) }
                    // End.
                    return photosPromise
                }
                return Promise {
                    // In the manual:
                    let photos = try await ids.map(concurrently: 4) { try await api.photo($0) }
                    // End.
                    return photos
                }
            }
            var result = start(Array(1...6))
            await run.restart {
                result.cancel()
                result = start(Array(1...6))
            }
            await run.finish { #expect(api.state.open.count <= 4) }
            #expect(result.value == (1...6).map { Data([$0]) })
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func cancelledJobsGiveUpTheirPlaces(in form: Form) async throws {
        try await Run.atEveryStep { run in
            // In the manual:
            let requests = PromiseQueue(concurrently: 4, starts: 10, per: .seconds(1))
            // End.
            @MainActor func start(_ id: Int) -> Promise<Data> {
                if form == .promise {
                    // In the manual:
                    let photoPromise = requests.run { service.photo(id) }
                    // End.
                    return photoPromise
                }
                return Promise {
                    // In the manual:
                    let photo = try await requests.perform { try await api.photo(id) }
                    // End.
                    return photo
                }
            }
            var result = when(fulfilled: (1...12).map { start($0) })
            await run.restart {
                result.cancel()
                result = when(fulfilled: (1...12).map { start($0) })
            }
            await run.finish { #expect(api.state.open.count <= 4) }
            #expect(result.value?.count == 12)
        }
    }

    @available(macOS 15, *)
    @Test func aPhotoThatAppearsOvertakesThePrefetchesOnceOnline() async throws {
        await Run.once { run in
            let requests = PromiseQueue(concurrently: 1)
            // In the manual:
            func prefetch(_ id: Int) async throws -> Data {
                try await requests.perform(priority: .low, id: id) { try await api.photo(id) }
            }

            func photoDidAppear(_ id: Int) { requests.setPriority(.high, for: id) }
            func networkDidChange(isOnline: Bool) { isOnline ? requests.resume() : requests.pause() }
            // End.
            networkDidChange(isOnline: false)
            let prefetches = (1...3).map { id in Promise { @MainActor in try await prefetch(id) } }
            await run.settle()
            #expect(requests.waitingCount == 3 && api.state.started.isEmpty)
            photoDidAppear(3)
            networkDidChange(isOnline: true)
            await run.finish()
            #expect(api.state.started == ["photo 3", "photo 1", "photo 2"])
            #expect(prefetches.allSatisfy { $0.isFulfilled })
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aSearchCancelsTheOneBefore(in form: Form) async throws {
        try await Run.atEveryStep { run in
            // In the manual:
            let searches = LatestFlight(debounce: .milliseconds(300))
            // End.
            @MainActor func start(_ text: String) -> Promise<[String]> {
                if form == .promise {
                    // In the manual:
                    let hitsPromise = searches.run { service.search(text) }
                    // End.
                    return hitsPromise
                }
                return Promise {
                    // In the manual:
                    let hits = try await searches.perform { try await api.search(text) }
                    // End.
                    return hits
                }
            }
            let first = start("a")
            var result = first
            await run.restart { result = start("ab") }
            await run.finish()
            #expect(first.value == ["a"] || first.error is CancellationError)
            withExtendedLifetime(searches) { #expect(result.value == ["ab"]) }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func aLoginGoesOnWhileAnyCallerStays(in form: Form) async throws {
        try await Run.atEveryStep { run in
            // In the manual:
            let logins = SingleFlight<String, String>()
            // End.
            @MainActor func start(_ name: String) -> Promise<String> {
                if form == .promise {
                    // In the manual:
                    let tokenPromise = logins.run(name) { service.logIn(name) }
                    // End.
                    return tokenPromise
                }
                return Promise {
                    // In the manual:
                    let token = try await logins.value(for: name) { try await api.logIn(name) }
                    // End.
                    return token
                }
            }
            let leaver = start("ada")
            let stayer = start("ada")
            await run.restart(finishing: ["log in"], leaver.cancel)
            await run.finish()
            #expect(stayer.value == "ada" && api.state.started == ["log in"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func anImageIsKeptForFiveMinutes(in form: Form) async throws {
        await Run.once { run in
            // In the manual:
            let images = PromiseCache<Int, Data>(lifetime: .seconds(300), capacity: 100)
            // End.
            @MainActor func start(_ id: Int) -> Promise<Data> {
                if form == .promise {
                    // In the manual:
                    let imagePromise = images.run(id) { service.photo(id) }
                    // End.
                    return imagePromise
                }
                return Promise {
                    // In the manual:
                    let image = try await images.value(for: id) { try await api.photo(id) }
                    // End.
                    return image
                }
            }
            for (seconds, loads) in [(0, 1), (299, 1), (1, 2)] {
                await run.clock.advance(by: .seconds(seconds))
                let result = start(1)
                await run.finish()
                #expect(result.value == Data([1]) && api.state.started.count == loads)
            }
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func keysShareABatchAndAMissingOneFailsAlone(in form: Form) async throws {
        await Run.once { run in
            // In the manual:
            let authors = PromiseBatcher<Int, User>(maxSize: 50, window: .milliseconds(10)) { try await api.users($0) }
            // End.
            @MainActor func start(_ id: Int) -> Promise<User> {
                if form == .promise {
                    // In the manual:
                    let authorPromise = authors.run(id)
                    // End.
                    return authorPromise
                }
                return Promise {
                    // In the manual:
                    let author = try await authors.value(for: id)
                    // End.
                    return author
                }
            }
            let results = [2, 0, 2, 1].map { start($0) }
            await run.finish()
            #expect(api.state.started == ["users [2, 0, 1]"])
            #expect(results.map(\.value) == ["ada", nil, "ada", "ada"] && results[1].error is PromiseError.MissingKey)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: Form.allCases) func eachConnectionIsClosedOnce(in form: Form) async throws {
        try await Run.atEveryStep { run in
            @MainActor func start() -> Promise<[String]> {
                if form == .promise {
                    // In the manual:
                    let namesPromise = withResource(acquire: { service.connect() }, release: { $0.close() }) {
                        connection in
                        connection.names()
                    }
                    // End.
                    return namesPromise
                }
                return Promise {
                    // In the manual:
                    let names = try await withResource(open: { try await api.connect() }, close: { await $0.close() }) {
                        connection in
                        try await connection.names()
                    }
                    // End.
                    return names
                }
            }
            var result = start()
            await run.restart(finishing: ["connect", "close"]) {
                result.cancel()
                result = start()
            }
            await run.finish()
            let calls = api.state.started
            #expect(result.value == ["ada"] && calls.count { $0 == "close" } == calls.count { $0 == "connect" })
        }
    }

    @available(macOS 15, *)
    @Test func aFolderIsRemovedOnlyWhenItsJobsAreOver() async throws {
        try await Run.atEveryStep { run in
            let (urls, writingAtRemoval) = ((1...6).map { address("/\($0)") }, Recorder<Int>())
            @MainActor func start() -> Promise<Void> {
                let (begun, ended) = (Recorder<Void>(), Recorder<Void>())
                let removeTemporaryFolder = { @Sendable in writingAtRemoval.record(begun.count - ended.count) }
                // A write cannot be stopped, and the second one fails.
                @Sendable func save(_ url: URL) -> Promise<Void> {
                    Promise { seal in
                        begun.record(())
                        seal.onCancelRequest {}
                        _ = api.start("save") {
                            ended.record(())
                            seal.resolve(url.path == "/2" ? TestError() : nil)
                        }
                    }
                }
                // In the manual:
                let saved = withCancellationScope { _ in
                    when(fulfilled: urls, concurrently: 4) { save($0) }
                }
                .ensure { removeTemporaryFolder() }
                // End.
                return saved.asVoid()
            }
            var saved = start()
            await run.restart(finishing: ["save"]) {
                saved.cancel()
                _ = saved.result
                saved = start()
            }
            await run.finish()
            #expect(saved.testError == TestError() && writingAtRemoval.elements == [0, 0])
        }
    }

    @available(macOS 15, *)
    @Test func aPollStopsInARequestOrAWait() async throws {
        // In the manual:
        @MainActor func waitUntilReady() -> Promise<Void> {
            api.isReady().then { isReady in
                isReady ? Promise() : Promise().delay(.seconds(1)).then { waitUntilReady() }
            }
        }
        // End.
        try await Run.atEveryStep { run in
            var poll = waitUntilReady()
            await run.restart {
                poll.cancel()
                poll = waitUntilReady()
            }
            await run.finish { #expect(api.state.open.count == 1) }
            #expect(poll.isFulfilled)
        }
    }
}
