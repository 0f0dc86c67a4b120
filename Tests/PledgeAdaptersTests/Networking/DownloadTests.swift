import Foundation
import LoopbackServer
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

@Suite(.strict, .everyLoader, .timeLimit(.minutes(5))) struct DownloadTests {
    var session: URLSession { .underTest }
    let old = Data("old".utf8)

    @Test(arguments: [0, 2_500_000], [false, true]) func aDownloadIsSaved(size: Int, replacing: Bool) async throws {
        let (folder, body) = (try Folder(contents: replacing ? old : nil), Data.pattern(count: size))
        let server = try LoopbackServer { _ in HTTPResponse(body: body) }
        defer { server.stop() }
        let saved = try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        #expect((saved.saveLocation, saved.response.status) == (folder.file, 200))
        #expect(try folder.contents() == ["file": body])
    }

    @Test(.onLinux(without: .completionHandler)) func aDataURLIsSaved() async throws {
        let folder = try Folder()
        _ = try await session.downloadTask(.promise, with: #require(URL(string: "data:,hi")), to: folder.file).async()
        #expect(try folder.contents() == ["file": Data("hi".utf8)])
    }

    @Test(.onLinux(without: .taskDelegate, .completionHandler)) func theBodyOfARedirectOrAChallengeIsNotSaved()
        async throws
    {
        let folder = try Folder()
        let delegate = CallersSessionTests.Delegate.knowingThePassword
        let server = try LoopbackServer {
            try $0.path == "/to" ? CallersSessionTests.guarded($0) : RedirectTests.routes($0)
        }
        defer { server.stop() }
        let session = URLSession.isolated(delegate: delegate)
        _ = try await session.downloadTask(.promise, with: server.url("/from/302"), to: folder.file).async()
        #expect(try folder.contents() == ["file": Data("welcome".utf8)])
    }

    @Test func aPrivateFileStaysPrivateWhenReplaced() async throws {
        let folder = try Folder(contents: old)
        try FileManager.default.setAttributes([.posixPermissions: 0o600], ofItemAtPath: folder.file.path)
        let server = try LoopbackServer(routes: echo)
        defer { server.stop() }
        _ = try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        let attributes = try FileManager.default.attributesOfItem(atPath: folder.file.path)
        #expect((attributes[.posixPermissions] as? NSNumber)?.intValue == 0o600)
    }

    @Test func anErrorPageRejectsAndReplacesNothing() async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer { _ in .text("gone", status: 404) }
        defer { server.stop() }
        let error = try await #require(throws: HTTPStatusError.self) {
            try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        }
        #expect((error.statusCode, error.body) == (404, Data("gone".utf8)))
        #expect(try folder.contents() == ["file": old])
    }

    @Test(arguments: [(204, ""), (205, ""), (206, "part")])
    func aSuccessThatIsNotTheFileRejectsAndReplacesNothing(status: Int, text: String) async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer { _ in .text(text, status: status) }
        defer { server.stop() }
        let error = await #expect(throws: HTTPStatusError.self) {
            try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        }
        #expect(error?.statusCode == status && error?.body == Data(text.utf8))
        #expect(try folder.contents() == ["file": old])
    }

    @Test(arguments: ["HEAD", "head"]) func aHeadRejectsAndReplacesNothing(method: String) async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer(routes: echo)
        defer { server.stop() }
        var request = URLRequest(url: server.url())
        request.httpMethod = method
        #expect(
            await session.downloadTask(.promise, with: request, to: folder.file).urlErrorCode() == .zeroByteResource)
        #expect(try folder.contents() == ["file": old])
    }

    @Test func aSessionCanAskForTheRange() async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer { _ in .text("er", status: 206) }
        defer { server.stop() }
        let session = URLSession.isolated { $0.httpAdditionalHeaders = ["range": "bytes=3-"] }
        _ = try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        #expect(try folder.contents() == ["file": Data("er".utf8)])
    }

    @Test(.onLinux(without: .completionHandler)) func aTruncatedDownloadLeavesTheDestinationAsItWas() async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer { _ in
            HTTPResponse(body: .pattern(count: 90_000), delivery: .truncated(after: 50_000))
        }
        defer { server.stop() }
        let download = session.downloadTask(.promise, with: server.url(), to: folder.file)
        #expect(await download.urlErrorCode() == .brokenBody)
        #expect(try folder.contents() == ["file": old])
    }

    @MainActor @Test(.onLinux(without: .completionHandler))
    func aDownloadCancelledHalfwayLeavesTheDestinationAsItWas() async throws {
        try await cancelAtFirstReport(of: .stalled(after: 5_000))
    }

    @MainActor @Test(.onLinux(without: .taskDelegate))
    func aDownloadCancelledAtItsEndLeavesTheDestinationAsItWas() async throws {
        try await cancelAtFirstReport(of: .whole)
    }

    @MainActor func cancelAtFirstReport(of delivery: HTTPResponse.Delivery) async throws {
        let folder = try Folder(contents: old)
        let (scope, writesAsItGoes) = (CancellationScope(), Loader.current.get() != .completionHandler)
        let server = try LoopbackServer { _ in HTTPResponse(body: .pattern(count: 9_000), delivery: delivery) }
        defer { server.stop() }
        let download = session.downloadTask(.promise, with: server.url(), to: folder.file) { _ in
            if writesAsItGoes { #expect((try? folder.contents().count) == 2, "the partial file exists by now") }
            scope.cancel()
        }
        await download.cancelled(with: scope).expectCancellation()
        #expect(try folder.contents() == ["file": old])
    }

    @Test func aRangeRequestSavesOnlyThatRange() async throws {
        let folder = try Folder(contents: old)
        let server = try LoopbackServer {
            $0.headers["range"] == "bytes=3-" ? .text("er", status: 206) : .text("older")
        }
        defer { server.stop() }
        var request = URLRequest(url: server.url())
        request.setValue("bytes=3-", forHTTPHeaderField: "Range")
        _ = try await session.downloadTask(.promise, with: request, to: folder.file).async()
        #expect(try folder.contents() == ["file": Data("er".utf8)])
    }

    /// A completion handler hears of the body only at its end.
    @Test(.without(.completionHandler)) func aMissingFolderRejectsAndClosesTheConnection() async throws {
        let folder = try Folder()
        let route = HeldRoute(start: HTTPResponse(body: .pattern(count: 9_000), delivery: .stalled(after: 5_000)))
        let server = try LoopbackServer(routes: route.respond)
        defer { server.stop() }
        await #expect(throws: CocoaError.self) {
            try await session.downloadTask(.promise, with: server.url(), to: folder.url.appending(path: "a/b")).async()
        }
        await route.closed.wait()
        #expect(try folder.contents().isEmpty)
    }

    @Test func aFolderIsNeverReplaced() async throws {
        let folder = try Folder()
        try FileManager.default.createDirectory(at: folder.file, withIntermediateDirectories: false)
        let server = try LoopbackServer(routes: echo)
        defer { server.stop() }
        await #expect(throws: CocoaError.self) {
            try await session.downloadTask(.promise, with: server.url(), to: folder.file).async()
        }
        #expect(try FileManager.default.subpathsOfDirectory(atPath: folder.url.path) == ["file"])
    }

    @Test func aDestinationThatIsNoFileRejects() async throws {
        let server = try LoopbackServer(routes: echo)
        defer { server.stop() }
        let error = await #expect(throws: CocoaError.self) {
            try await session.downloadTask(.promise, with: server.url(), to: server.url("/file")).async()
        }
        #expect(error?.code == .fileWriteUnsupportedScheme)
    }
}
