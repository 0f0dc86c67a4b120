import Foundation
import LoopbackServer
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Where a download is written, and what is left of it.
@Suite(.strict, .timeLimit(.minutes(5))) struct DraftTests {
    static var old: Data { Data("the old contents".utf8) }

    /// Starts a download that stalls, and returns once its draft has been written to.
    static func stallDownload(to file: URL) async throws -> (download: Promise<Void>, server: LoopbackServer) {
        let reported = Latch()
        let server = try LoopbackServer { _ in
            HTTPResponse(body: .pattern(count: 9_000), delivery: .stalled(after: 5_000))
        }
        let download = URLSession.shared.downloadTask(.promise, with: server.url(), to: file) { _ in reported.open() }
        await reported.wait()
        return (download.asVoid(), server)
    }

    static func download(_ response: HTTPResponse, to file: URL) async throws {
        let server = try LoopbackServer { _ in response }
        defer { server.stop() }
        _ = try await URLSession.shared.downloadTask(.promise, with: server.url(), to: file).async()
    }

    @Test func aLiveDraftIsNeverRemoved() async throws {
        let folder = try Folder()
        let (stalled, server) = try await Self.stallDownload(to: folder.file)
        defer { server.stop() }
        let drafts = try folder.contents().keys
        try await Self.download(.text("new"), to: folder.file)
        #expect(try drafts.count == 1 && Set(folder.contents().keys) == Set(drafts + ["file"]))
        stalled.cancel()
        await stalled.expectCancellation()
        #expect(try folder.contents() == ["file": Data("new".utf8)])
    }

    @Test func onlyDraftsAreRemoved() async throws {
        let folder = try Folder()
        let others = [".pledge-notes.partial", ".\(UUID()).partial", "pledge-\(UUID()).partial", ".pledge-.partial"]
        for name in others + [".pledge-\(UUID()).partial"] { try Self.old.write(to: folder.url.appending(path: name)) }
        try await Self.download(.text("new"), to: folder.file)
        #expect(try Set(folder.contents().keys) == Set(others + ["file"]))
    }

    @Test func aLargeFolderIsSweptLessOften() async throws {
        let folder = try Folder()
        for number in 1...150 { try Self.old.write(to: folder.url.appending(path: "\(number)")) }
        try await Self.download(.text("new"), to: folder.file)
        let leftover = folder.url.appending(path: ".pledge-\(UUID()).partial")
        try Self.old.write(to: leftover)
        for remains in [true, false] {
            try await Self.download(.text("new"), to: folder.file)
            #expect(FileManager.default.fileExists(atPath: leftover.path) == remains)
        }
    }

    #if os(macOS) || os(Linux)
        @Test func theDraftsOfProcessesThatDieDoNotPileUp() async throws {
            // An exit test can capture nothing in Swift 6.2, so the children find the folder by their parent's ID.
            let folder = try Folder(contents: Self.old, name: "of-\(getpid())")
            for _ in 1...2 {
                await #expect(processExitsWith: .signal(SIGKILL)) {
                    let file = Folder.url(named: "of-\(getppid())").appendingPathComponent("file")
                    let stalled = try await DraftTests.stallDownload(to: file)
                    withExtendedLifetime(stalled) { _ = kill(getpid(), SIGKILL) }
                }
                #expect(try folder.contents().count == 2 && folder.contents()["file"] == Self.old)
            }
            try await Self.download(.text("new"), to: folder.url.appending(path: "other"))
            #expect(try folder.contents() == ["file": Self.old, "other": Data("new".utf8)])
        }
    #endif

    #if os(Linux)
        /// It has a process of its own, since the superuser has to give up its rights first.
        @Test func filePermissionsAreHeededAndAFolderNeedNotBeWritable() async {
            await #expect(processExitsWith: .success) {
                Reports.watch()
                if getuid() == 0 {
                    // Another user may reach neither the superuser's temporary folder nor this program's, and Foundation
                    // traps if it has yet to find the main bundle then.
                    unsetenv("TMPDIR")
                    _ = Bundle.main
                    try #require(setuid(65_534) == 0)
                }
                try await DraftTests.checkPermissions()
                // LeakSanitizer cannot inspect a process that has changed its user.
                _exit(0)
            }
        }

        static func checkPermissions() async throws {
            let folder = try Folder(contents: old)
            chmod(folder.url.path, 0o500)
            defer { chmod(folder.url.path, 0o700) }

            let broken = HTTPResponse(body: .pattern(count: 9_000), delivery: .truncated(after: 5_000))
            await #expect(throws: URLError.self) { try await download(broken, to: folder.file) }
            #expect(try folder.contents() == ["file": old])
            for size in [2_500_000, 5] {
                // The system itself would leave this bit on a file that is written.
                try #require(chmod(folder.file.path, 0o2600) == 0)
                try await download(HTTPResponse(body: .pattern(count: size)), to: folder.file)
                #expect(try folder.contents() == ["file": .pattern(count: size)])
                let attributes = try FileManager.default.attributesOfItem(atPath: folder.file.path)
                #expect((attributes[.posixPermissions] as? NSNumber)?.intValue == 0o600)
            }

            chmod(folder.file.path, 0)
            for file in [folder.file, folder.url.appending(path: "new")] {
                let error = await #expect(throws: CocoaError.self) { try await download(.text("new"), to: file) }
                #expect(error?.code == .fileWriteNoPermission && error?.filePath == file.path)
            }
            let port = try RefusingPort()
            let error = await #expect(throws: CocoaError.self) {
                try await URLSession.shared.uploadTask(.promise, with: port.url, fromFile: folder.file).async()
            }
            #expect(error?.code == .fileReadNoPermission && error?.filePath == folder.file.path)
        }

        /// A limit on the size of files stands in for a full disk.
        @Test func aWriteThatFailsHalfwayLeavesTheDestinationAsItWas() async {
            await #expect(processExitsWith: .success) {
                let folder = try Folder(contents: DraftTests.old)
                let resource = __rlimit_resource_t(RLIMIT_FSIZE.rawValue)
                var usual = rlimit()
                getrlimit(resource, &usual)
                var small = rlimit(rlim_cur: 100_000, rlim_max: usual.rlim_max)
                signal(SIGXFSZ, SIG_IGN)
                setrlimit(resource, &small)
                defer { setrlimit(resource, &usual) }
                await #expect(throws: CocoaError.self) {
                    try await DraftTests.download(HTTPResponse(body: .pattern(count: 500_000)), to: folder.file)
                }
                #expect(try folder.contents() == ["file": DraftTests.old])
            }
        }

        /// If a body waited in a queue on its way to the disk, a fast server could fill memory with it.
        @Test func aBodyReachesTheDiskWhileAHandlerBlocksItsSession() async throws {
            let (folder, session) = (try Folder(), URLSession.isolated())
            let (requested, attached, blocked, saved) = (Latch(), Latch(), Latch(), Latch())
            let server = try LoopbackServer { request in
                if request.path == "/large" { requested.open() }
                await (request.path == "/large" ? blocked : attached).wait()
                return HTTPResponse(body: .pattern(count: 1_000_000))
            }
            defer { server.stop() }
            let download = session.downloadTask(.promise, with: server.url("/large"), to: folder.file) {
                if $0.fractionCompleted == 1 { saved.open() }
            }
            try await requested.opening()
            let release = DispatchSemaphore(value: 0)
            defer { release.signal() }
            let blocking = session.dataTask(.promise, with: server.url()).done(on: nil) { _ in
                blocked.open()
                release.wait()
            }
            attached.open()
            try await saved.opening()
            #expect(try Array(folder.contents().values) == [.pattern(count: 1_000_000)])
            release.signal()
            _ = try await when(fulfilled: download, blocking).async()
        }
    #endif
}
