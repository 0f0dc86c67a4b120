import Foundation
import LoopbackServer
import PledgeAdapters
import PledgeTesting
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

// In the manual:
actor Session {
    private(set) var token: String?  // nil after a sign-out, or a refresh that was refused
    private let refreshes = SingleFlight<String, Void>(finishesWork: true)

    init(token: String) { self.token = token }

    func signOut() { token = nil }

    func authorized<Value: Sendable>(_ send: @Sendable (String) async throws -> Value) async throws -> Value {
        guard let used = token else { throw AuthError.refused }
        do {
            return try await send(used)
        } catch AuthError.expired {
            try await refreshes.value(for: used) { try await self.refresh(used) }
            guard let token else { throw AuthError.refused }
            return try await send(token)
        }
    }

    private func refresh(_ expired: String) async throws {
        guard token == expired else { return }
        try await withTimeout(.seconds(30)) {
            var new: String?
            do { new = try await api.refresh(expired) } catch AuthError.refused {}
            if token == expired { token = new }  // unless the user has signed out meanwhile
        }
    }
}
// End.

// In the manual:
@MainActor final class SearchModel {
    private let searches = LatestFlight(debounce: .milliseconds(300))
    private(set) var results: [String] = []
    private(set) var isLoading = false

    func search(for text: String) async {
        do {
            results = try await searches.perform {
                isLoading = true
                defer { isLoading = false }
                return try await api.search(text)
            }
        } catch {
            if !error.isCancelled { report(error) }
        }
    }
}
// End.

// In the manual:
@MainActor final class Pager {
    private(set) var items: [String] = []
    private(set) var next: Int? = 1
    private let loads = SingleFlight<Int, Page>()

    func loadMore() async throws {
        guard let number = next else { return }
        let page = try await loads.value(for: number) { try await api.page(number) }
        guard next == number else { return }  // another caller has added it
        items += page.items
        next = page.next
    }
}
// End.

// In the manual:
final class Prices: Sendable {
    private let cache = PromiseCache<String, Double>(lifetime: .seconds(60), staleIfError: .seconds(3600))

    func price(of item: String) async throws -> Double {
        try await cache.value(for: item) { try await withTimeout(.seconds(10)) { try await api.price(item) } }
    }
}
// End.

// In the manual:
@MainActor final class AvatarCell {
    private let cache: PromiseCache<URL, Data>
    private var scope = CancellationScope()
    private(set) var image: Data?

    init(cache: PromiseCache<URL, Data>) { self.cache = cache }

    func show(_ url: URL) {
        image = cache.peek(url)
        let load = cache.run(url) { api.download(url).timeout(.seconds(30)) }
        scope = CancellationScope()  // frees the old scope, which cancels the earlier load
        load.done { [weak self] in self?.image = $0 }.catch { report($0) }.cancelled(with: scope)
    }
}
// End.

// In the manual:
@MainActor final class PostsModel {
    private let scope = CancellationScope()
    private(set) var posts: [Post] = []

    func load(account url: URL) {
        URLSession.shared.dataTask(.promise, with: url).validate().decode(Account.self)
            .then { account in
                retry(attempts: 3) { URLSession.shared.dataTask(.promise, with: account.postsURL).validate() }
            }
            .decode([Post].self)
            .done { [weak self] in self?.posts = $0 }
            .catch { report($0) }
            .cancelled(with: scope)
    }
}
// End.

// In the manual:
@MainActor final class ColorChooser: PickerDelegate {
    private let picker: Picker
    private let requests = LatestFlight()
    private var resolver: Resolver<String>?

    init(picker: Picker) { self.picker = picker }

    func choose() async throws -> String {
        try await requests.perform {
            let color = Promise { resolver = $0 }
            picker.delegate = self
            picker.open()
            defer { picker.close() }
            return try await color.async()
        }
    }

    func pickerDidChoose(_ color: String) { resolver?.fulfill(color) }
    func pickerDidClose() { resolver?.reject(PromiseError.cancelled) }
}
// End.

// In the manual:
extension Thenable {
    nonisolated func mapOrNil<Value>(
        isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ body: @escaping @Sendable @isolated(any) (T) throws -> Value
    ) -> Promise<Value?> {
        map(running: PromiseHandler(isolation: isolation, body).wrapped { (value: T, body) in try? body(value) })
    }
}
// End.

@MainActor protocol PickerDelegate: AnyObject {
    func pickerDidChoose(_ color: String)
    func pickerDidClose()
}

@MainActor final class Picker {
    weak var delegate: (any PickerDelegate)?
    private(set) var choice: Service.Request?

    func open() {
        choice = api.start("choose") { MainActor.assumeIsolated { self.delegate?.pickerDidChoose("teal") } }
    }

    func close() {
        choice.take()?.cancel()
        delegate?.pickerDidClose()
    }
}

private struct Account: Codable {
    let postsURL: URL
}

extension RecipeTests {
    @available(macOS 15, *)
    @Test func aTokenIsRefreshedOnceWheneverItsCallersLeave() async throws {
        try await Run.atEveryStep { run in
            let session = Session(token: "expired")
            let start = {
                (1...3).map { _ in Promise { try await session.authorized { try await api.name(token: $0) } } }
            }
            var names = start()
            await run.restart(finishing: ["refresh"]) {
                for name in names { name.cancel() }
                names = start()
            }
            await run.finish()
            #expect(names.map(\.value) == ["ada", "ada", "ada"])
            #expect(await session.token == api.state.token)
            #expect(api.state.started.count { $0 == "refresh" } == 1)
        }
    }

    @available(macOS 15, *)
    @Test func aRefusedTokenIsSentOnce() async throws {
        await Run.once { run in
            let session = Session(token: "revoked")
            let names = (1...5).map { _ in Promise { try await session.authorized { try await api.name(token: $0) } } }
            await run.settle()
            for _ in names {
                #expect(api.answerNext(named: "name"))
                await run.settle()
                _ = api.answerNext(named: "refresh")
                await run.settle()
            }
            let late = Promise { try await session.authorized { try await api.name(token: $0) } }
            await run.finish()
            #expect((names + [late]).allSatisfy { $0.error as? AuthError == .refused })
            #expect(api.state.started == Array(repeating: "name", count: 5) + ["refresh"])
        }
    }

    @available(macOS 15, *)
    @Test func aRefreshDoesNotUndoASignOut() async throws {
        await Run.once { run in
            let session = Session(token: "expired")
            let name = Promise { try await session.authorized { try await api.name(token: $0) } }
            await run.settle()
            #expect(api.answerNext(named: "name"))
            await run.settle()
            await session.signOut()
            await run.finish()
            #expect(name.error as? AuthError == .refused && api.state.started == ["name", "refresh"])
            #expect(await session.token == nil)
        }
    }

    @available(macOS 15, *)
    @Test func aTokenThatComesAfterTheTimeoutIsKept() async throws {
        await Run.once { run in
            let session = Session(token: "stubborn")
            let first = Promise { try await session.authorized { try await api.name(token: $0) } }
            await run.settle()
            #expect(api.answerNext(named: "name"))
            await run.clock.advance(by: .seconds(31))
            await run.finish()
            #expect(first.error as? PromiseError == .timedOut)
            #expect(await session.token == api.state.token)
        }
    }

    @available(macOS 15, *)
    @Test func aRefreshThatHangsIsTriedAgainByTheNextCall() async throws {
        await Run.once { run in
            let session = Session(token: "expired")
            let first = Promise { try await session.authorized { try await api.name(token: $0) } }
            await run.settle()
            #expect(api.answerNext(named: "name"))
            await run.clock.advance(by: .seconds(30))
            #expect(first.error as? PromiseError == .timedOut)
            let second = Promise { try await session.authorized { try await api.name(token: $0) } }
            await run.finish()
            #expect(second.value == "ada")
        }
    }

    @available(macOS 15, *)
    @Test func onlyTheLatestSearchShowsAndItsSpinnerStands() async throws {
        try await Run.atEveryStep { run in
            let model = SearchModel()
            _ = Promise { await model.search(for: "a") }
            await run.restart { _ = Promise { await model.search(for: "ab") } }
            await run.finish { #expect(model.isLoading) }
            #expect(model.results == ["ab"] && !model.isLoading)
        }
    }

    @available(macOS 15, *)
    @Test func eachPageIsAddedOnce() async throws {
        try await Run.atEveryStep { run in
            let pager = Pager()
            let start = {
                (1...3).map { _ in Promise { @MainActor in while pager.next != nil { try await pager.loadMore() } } }
            }
            var loads = start()
            await run.restart {
                for load in loads { load.cancel() }
                loads = start()
            }
            await run.finish()
            #expect(loads.allSatisfy { $0.isFulfilled } && pager.items == ["item 1", "item 2", "item 3"])
        }
    }

    @available(macOS 15, *)
    @Test func aLoadThatHangsFailsOnlyThoseWhoJoinedItInTime() async throws {
        await Run.once { run in
            let prices = Prices()
            var callers: [Promise<Double>] = []
            for second in 0..<120 {
                callers.append(Promise { try await prices.price(of: "tea") })
                await run.settle()
                if second >= 10 { _ = api.answerNext() }
                await run.clock.advance(by: .seconds(1))
            }
            #expect(callers.prefix(10).allSatisfy { $0.error as? PromiseError == .timedOut })
            #expect(callers.dropFirst(10).allSatisfy { $0.value == 2.5 })

            await run.clock.advance(by: .seconds(60))
            let stale = Promise { try await prices.price(of: "tea") }
            await run.clock.advance(by: .seconds(9))
            #expect(stale.isPending)
            await run.clock.advance(by: .seconds(1))
            #expect(stale.value == 2.5)
        }
    }

    @available(macOS 15, *)
    @Test func aReusedCellGetsItsNewImageAndItsNeighbourTheOld() async throws {
        try await Run.atEveryStep { run in
            let cache = PromiseCache<URL, Data>()
            let (reused, neighbour) = (AvatarCell(cache: cache), AvatarCell(cache: cache))
            for cell in [reused, neighbour] { cell.show(address("/a")) }
            await run.restart(finishing: ["/a"]) { reused.show(address("/b")) }
            await run.finish { #expect(reused.image != Data("/a".utf8)) }
            #expect(reused.image == Data("/b".utf8) && neighbour.image == Data("/a".utf8))
            #expect(api.state.started.sorted() == ["/a", "/b"])
        }
    }

    @available(macOS 15, *)
    @Test func aCellThatIsShownItsOwnAddressKeepsItsDownload() async throws {
        try await Run.atEveryStep { run in
            let cell = AvatarCell(cache: PromiseCache())
            cell.show(address("/a"))
            await run.restart(finishing: ["/a"]) { cell.show(address("/a")) }
            await run.finish()
            #expect(cell.image == Data("/a".utf8) && api.state.started == ["/a"])
        }
    }

    @available(macOS 15, *)
    @Test func releasingACellStopsItsDownload() async throws {
        await Run.once { run in
            let cache = PromiseCache<URL, Data>()
            var cell: AvatarCell? = AvatarCell(cache: cache)
            cell?.show(address("/a"))
            await run.settle()
            #expect(api.state.open.count == 1)
            cell = nil
            #expect(api.state.open.isEmpty)
        }
    }

    @available(macOS 15, *)
    @Test(arguments: ["/account", "/posts"]) func releasingAModelStopsItsRequest(at step: String) async throws {
        let held = Recorder<Latch>()
        let postsURL = Locked<URL?>(nil)
        let server = try LoopbackServer { request in
            if request.path == step, held.count == 0 {
                held.record(request.connectionClosed)
                await request.connectionClosed.wait()
            }
            return try request.path == "/posts" ? .json(["post"]) : .json(postsURL.withLock { $0 }.map(Account.init))
        }
        defer { server.stop() }
        postsURL.withLock { $0 = server.url("/posts") }

        var model = PostsModel()
        model.load(account: server.url("/account"))
        await held.elements(awaiting: 1)
        model = PostsModel()
        await held.elements.first?.wait()

        await withVirtualTime(advancing: .manually, grace: .seconds(60)) { clock in
            model.load(account: server.url("/account"))
            await clock.advance(by: .zero)
        }
        #expect(model.posts == ["post"])
    }

    @available(macOS 15, *)
    @Test(arguments: [true, false]) func anOldRequestDoesNotCloseTheNewOnesPicker(cancelsFirst: Bool) async throws {
        try await Run.atEveryStep { run in
            let picker = Picker()
            let chooser = ColorChooser(picker: picker)
            let first = Promise { try await chooser.choose() }
            var color = first
            await run.restart {
                if cancelsFirst { first.cancel() }
                color = Promise { try await chooser.choose() }
            }
            #expect(picker.choice != nil && color.isPending)
            #expect(first.value == "teal" || first.error is CancellationError)
            await run.finish()
            #expect(color.value == "teal" && picker.choice == nil)
        }
    }

    @Test func anOperatorOfYourOwnRunsWhereItIsWritten() async throws {
        let half = { (number: Int) in
            Promise.value(number).mapOrNil { number in
                MainActor.assertIsolated()
                guard number % 2 == 0 else { throw TestError() }
                return number / 2
            }
        }
        #expect(try await when(fulfilled: [half(4), half(5)]).async() == [2, nil])
    }

    @Test func aCatchForCancellationNeedsItsPolicy() async throws {
        let (cancelled, caught) = (Promise<Void>(error: CancellationError()), Recorder<String>())
        try await cancelled
            .catch(only: CancellationError.self) { _ in caught.record("by default") }
            .catch(only: CancellationError.self, policy: .allErrors) { _ in caught.record("with the policy") }
            .async()
        #expect(caught.elements == ["with the policy"])
    }
}
