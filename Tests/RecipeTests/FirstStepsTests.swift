import Foundation
import LegacyAPI
import PledgeSignals
import PledgeTesting
import TestSupport
import Testing

private final class Compass: Sendable {
    let handlers = Recorder<@Sendable (Double) -> Void>()
    let stops = Recorder<Void>()

    func startUpdates(_ handler: @escaping @Sendable (Double) -> Void) -> Compass {
        handlers.record(handler)
        return self
    }

    func stop() { stops.record(()) }
}

private func legacyLogIn(completion: @escaping @Sendable (String?, (any Error)?) -> Void) -> Service.Request {
    api.start("log in") { completion("ada", nil) }
}

private func legacyLoad(_ path: String, completion: @escaping @Sendable (String?, (any Error)?) -> Void)
    -> Service.Request
{
    api.start(path) { completion(path, nil) }
}

// In the manual:
func logIn() -> Promise<String> {
    Promise { seal in
        let request = legacyLogIn(completion: seal.resolve)
        seal.onCancel { request.cancel() }
    }
}
// End.

// In the manual:
func load(_ path: String) -> Promise<String> {
    Promise { seal in
        let request = legacyLoad(path, completion: seal.resolve)
        seal.onCancel { request.cancel() }
    }
}
// End.

// In the manual:
@MainActor final class FeedScreen {
    private let scope = CancellationScope()
    private(set) var posts: [Post] = []

    func load() {
        api.logIn()
            .then { api.loadFeed(token: $0) }
            .done { [weak self] in self?.posts = $0 }
            .catch { report($0) }
            .cancelled(with: scope)
    }
}
// End.

// In the manual:
func upload(_ data: Data) -> Promise<Void> {
    Promise { seal in
        let request = api.upload(data, completion: seal.resolve)
        seal.onCancel { request.cancel() }
    }
}
// End.

// In the manual:
@MainActor func unreadCount() -> Promise<Int> {
    Promise { @Sendable seal in
        api.loadInbox { inbox in seal.fulfill(inbox.count) }
    }
}
// End.

extension Service: LegacyInbox {
    fileprivate func upload(_ data: Data, completion: @escaping @Sendable ((any Error)?) -> Void) -> Request {
        start("upload") { completion(nil) }
    }
}

extension RecipeTests {
    @available(macOS 15, *)
    @Test func aPhotoThatHangsIsTriedThreeTimes() async throws {
        await Run.once { run in
            // In the manual:
            let requests = PromiseQueue(concurrently: 4, starts: 10, per: .seconds(1))

            func photo(_ id: Int) async throws -> Data {
                try await withRetry(attempts: 3) {
                    try await requests.perform { try await withTimeout(.seconds(10)) { try await api.photo(id) } }
                }
            }
            // End.
            let hung = Promise { @MainActor in try await photo(1) }
            await run.clock.advance(by: .seconds(30))
            #expect(hung.isPending)
            await run.clock.advance(by: .seconds(1))
            #expect(hung.error as? PromiseError == .timedOut && api.state.started.count == 3)
        }
    }

    @available(macOS 15, *)
    @Test func atMostFourThumbnailsAreUnderWay() async throws {
        try await Run.atEveryStep { run in
            // In the manual:
            let requests = PromiseQueue(concurrently: 4)

            func thumbnail(_ id: Int) async throws -> Data {
                try await withRetry(attempts: 3) {
                    try await requests.perform { try await api.photo(id) }
                }
            }
            // End.
            let start = { when(fulfilled: (1...6).map { id in Promise { @MainActor in try await thumbnail(id) } }) }
            var all = start()
            await run.restart {
                all.cancel()
                all = start()
            }
            await run.finish { #expect(api.state.open.count <= 4) }
            #expect(all.value == (1...6).map { Data([$0]) })
        }
    }

    @available(macOS 15, *)
    @Test func aChainOnACallbackStopsAtEveryStep() async throws {
        try await Run.atEveryStep { run in
            let start = {
                Promise {
                    // In the manual:
                    let posts = try await logIn()
                        .then { api.loadFeed(token: $0) }
                        .timeout(.seconds(10))  // stops the request too, as cancelling the task does
                        .async()
                    // End.
                    return posts
                }
            }
            var posts = start()
            await run.restart {
                posts.cancel()
                posts = start()
            }
            await run.finish { #expect(api.state.open.count == 1) }
            #expect(posts.value == ["post by ada"])
        }
    }

    @available(macOS 15, *)
    @Test func updatesStopWithTheirLastSubscription() async {
        await withVirtualTime { clock in
            let (compass, shown) = (Compass(), Recorder<Double>())
            let show = shown.record
            // In the manual:
            func headings() -> Signal<Double> {
                Signal { sink in
                    let updates = compass.startUpdates(sink.send)
                    return Disposable { updates.stop() }
                }
            }

            let subscription = headings().subscribe { show($0) }
            let north: Promise<Double> = headings().next { $0 < 5 }
            // End.
            for heading in [90.0, 2] { for send in compass.handlers.elements { send(heading) } }
            await clock.advance(by: .zero)
            #expect(shown.elements == [90, 2] && north.value == 2 && compass.stops.count == 1)
            subscription.dispose()
            headings().next().cancel()
            await clock.advance(by: .zero)
            #expect(compass.handlers.count == 3 && compass.stops.count == 3)
        }
    }

    @available(macOS 15, *)
    @Test func aFirstChainFinishesOnceHoweverItEnds() async throws {
        try await Run.atEveryStep { run in
            let lines = Recorder<String>()
            let print = lines.record
            @MainActor func start() -> Finalizer {
                // In the manual:
                let chain = firstly { load("/login") }
                    .then { token in load("/profile?token=\(token)") }
                    .then { name in load("/posts?by=\(name)") }
                    .map { $0.split(separator: "\n").count }
                    .done { print("\($0) posts") }
                    .catch { print("Failed: \($0)") }
                    .finally { print("Finished") }
                // End.
                return chain
            }
            let first = start()
            await run.restart {
                first.cancel()
                _ = start()
            }
            await run.finish()
            #expect(lines.elements.suffix(3) == ["Finished", "1 posts", "Finished"])
            #expect(lines.elements.dropLast(3).allSatisfy { $0 == "1 posts" })
        }
    }

    @available(macOS 15, *)
    @Test func releasingAScreenEndsItsChain() async throws {
        try await Run.atEveryStep { run in
            var screen = FeedScreen()
            screen.load()
            await run.restart {
                screen = FeedScreen()
                screen.load()
            }
            await run.finish { #expect(api.state.open.count == 1) }
            #expect(screen.posts == ["post by ada"])
        }
    }

    @available(macOS 15, *)
    @Test func aWrappedRequestStopsWithItsPromise() async throws {
        try await Run.atEveryStep { run in
            var sent = upload(Data())
            await run.restart {
                sent.cancel()
                sent = upload(Data())
            }
            await run.finish()
            #expect(sent.isFulfilled)
        }
    }

    @Test func aSendableBodyMayBeCalledBackInTheBackground() async throws {
        unreadCount().cancel()
        #expect(try await unreadCount().async() == 2)
    }

    @Test func withoutThatMarkTheCallbackTraps() async {
        await #expect(processExitsWith: .failure) {
            @MainActor func count() -> Promise<Int> { Promise { seal in api.loadInbox { seal.fulfill($0.count) } } }
            _ = try await count().async()
        }
    }
}
