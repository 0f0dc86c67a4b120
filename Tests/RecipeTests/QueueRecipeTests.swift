import Foundation
import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

// In the manual:
final class Notes: Sendable {
    private let writes = PromiseQueue(limits: [.concurrently(1).perKey])

    @discardableResult func save(_ text: String, as name: String) -> Promise<Void> {
        writes.enqueue(key: name) {
            let write = Promise<Void> { seal in
                seal.onCancelRequest {}  // it cannot be stopped, so its job waits for the callback
                api.write(text, to: name, completion: seal.resolve)
            }
            try await write.async()
        }
    }
}
// End.

// In the manual:
@MainActor final class Editor {
    private let saves = LatestFlight(debounce: .seconds(1), maxWait: .seconds(10), finishesWork: true)

    func textDidChange(to text: String) {
        saves.enqueue { try await withRetry(attempts: 3) { try await api.save(text) } }.catch { report($0) }
    }

    func close() async throws { try await saves.flush().async() }
}
// End.

// In the manual:
actor Crawler {
    private let requests = PromiseQueue(limits: [
        .concurrently(16), .concurrently(2).perKey, .starts(1, per: .seconds(1)).perKey,
        .retryAfter(ceiling: .seconds(60)).perKey, .breaker(failures: 5, for: .seconds(30)).perKey,
    ])
    private(set) var seen: Set<URL> = []
    private(set) var failures: [URL: any Error] = [:]

    func crawl(_ url: URL, maxPages: Int) async throws {
        guard seen.count < maxPages, seen.insert(url).inserted else { return }
        do {
            let links = try await withRetry(attempts: 3) {
                try await requests.perform(key: url.host?.lowercased()) {
                    try await withTimeout(.seconds(10)) { try await api.links(at: url) }
                }
            }
            try await links.forEach(concurrently: .max) { try await self.crawl($0, maxPages: maxPages) }
        } catch let error where !Task.isCancelled {
            failures[url] = error
        } catch {
            seen.remove(url)  // so that the next crawl comes back to it
            throw error
        }
    }
}
// End.

extension Service {
    fileprivate func write(_ text: String, to name: String, completion: @escaping @Sendable ((any Error)?) -> Void) {
        _ = start("\(name) \(text)") { completion(nil) }
    }

    fileprivate func save(_ text: String) async throws { try await call(text) {}.async() }

    /// Each of the three pages of host `a` leads to the next, back to the first, and to a host that is down.
    fileprivate func links(at url: URL) async throws -> [URL] {
        try await call(url.absoluteString) {
            guard url.host == "a", let page = Int(url.lastPathComponent) else { throw URLError(.cannotConnectToHost) }
            return ["a/\(min(page + 1, 3))", "a/1", "down/\(page)"].compactMap { URL(string: "http://\($0)") }
        }.async()
    }
}

extension RecipeTests {
    @available(macOS 15, *)
    @Test func aCancelledWriteStillLandsBeforeTheNext() async {
        await Run.once { run in
            let notes = Notes()
            let first = notes.save("1", as: "a")
            notes.save("2", as: "a")
            notes.save("1", as: "b")
            await run.settle()
            first.cancel()
            await run.settle()
            #expect(api.state.started.sorted() == ["a 1", "b 1"])
            await run.finish()
            #expect(api.state.answered.filter { $0.hasPrefix("a") } == ["a 1", "a 2"])
        }
    }

    @available(macOS 15, *)
    @Test(arguments: [false, true]) func theLastTextIsSavedWhenTheEditorIsClosedOrReleased(closes: Bool) async throws {
        try await Run.atEveryStep { run in
            var editor: Editor? = Editor()
            editor?.textDidChange(to: "a")
            var closing: Promise<Void>?
            await run.restart(finishing: ["a"]) {
                editor?.textDidChange(to: "ab")
                if closes { closing = Promise { [editor] in try await editor?.close() } }
                editor = nil
            }
            #expect(api.state.open.count == 1 && closing?.isResolved != true)
            await run.finish { #expect(api.state.open.count == 1) }
            #expect(api.state.answered.last == "ab" && closing?.isFulfilled != false)
        }
    }

    @available(macOS 15, *)
    @Test func aCrawlThatIsStoppedAndTakenUpVisitsEveryPageAndGathersFailures() async throws {
        let start = try #require(URL(string: "http://a/1"))
        try await Run.atEveryStep { run in
            let crawler = Crawler()
            var crawl = Promise { try await crawler.crawl(start, maxPages: 99) }
            await run.restart {
                crawl.cancel()
                crawl = crawl.recover(policy: .allErrors) { _ in Promise() }.asyncMap {
                    try await crawler.crawl(start, maxPages: 99)
                }
            }
            await run.finish()
            #expect(await crawler.seen.count == 6 && crawl.isFulfilled)
            #expect(await crawler.failures.keys.map(\.absoluteString).sorted() == (1...3).map { "http://down/\($0)" })
        }
    }
}
