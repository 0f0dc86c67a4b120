import Foundation
import LoopbackServer
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking

    /// Requests to a server that is not the project's own. `.ci/check-nginx` fetches it, and names it in `PLEDGE_NGINX`.
    @Suite(.strict, .serialized, .enabled(if: Nginx.path != nil), .timeLimit(.minutes(5))) struct NginxTests {
        /// nginx retires a connection after 1,000 requests, and refuses the streams that are under way.
        @Test(arguments: [0, 100]) func everyPostOverHTTP2ArrivesOnce(size: Int) async throws {
            try await Nginx.serve { nginx in
                let session = URLSession.isolated()
                _ = try await (1...4_000).map(concurrently: 50) {
                    try await session.uploadTask(
                        .promise, with: nginx.secure("/post?\($0)"), from: .pattern(count: size)
                    ).validate().asVoid().async()
                }
                let posts = try await nginx.log().filter { $0.hasPrefix("POST") }
                #expect(posts.sorted() == (1...4_000).map { "POST /post?\($0) HTTP/2.0" }.sorted())
            }
        }

        @Test func aCompressedBodyArrivesWholeOverEitherVersion() async throws {
            try await Nginx.serve { nginx in
                for url in [nginx.plain("/file"), nginx.secure("/file")] {
                    let (data, response) = try await URLSession.isolated().dataTask(.promise, with: url).async()
                    #expect((response as? HTTPURLResponse)?.value(forHTTPHeaderField: "Content-Encoding") == "gzip")
                    #expect(data == Nginx.contents)
                }
            }
        }

        @Test func aDownloadIsReplacedOnlyByTheFile() async throws {
            try await Nginx.serve { nginx in
                let (folder, session) = (try Folder(), URLSession.isolated())
                _ = try await session.downloadTask(.promise, with: nginx.secure("/file"), to: folder.file).async()
                await #expect(throws: HTTPStatusError.self) {
                    try await session.downloadTask(.promise, with: nginx.secure("/nothing"), to: folder.file).async()
                }
                #expect(try folder.contents() == ["file": Nginx.contents])
            }
        }

        @Test func theManualsRecipeResumesThoughTheServerCompresses() async throws {
            try await Nginx.serve { nginx in
                let (folder, url) = (try Folder(contents: Nginx.contents.prefix(1_000)), nginx.plain("/file"))
                try await resume(url, tagged: etag(of: url).async(), appendingTo: FileHandle(forWritingTo: folder.file))
                    .async()
                #expect(try folder.contents() == ["file": Nginx.contents])
            }
        }

        @Test func aCertificateThatNobodyVouchesForIsRefused() async throws {
            try await Nginx.serve { nginx in
                let request = Loader.authorityFile.withValue(nil) {
                    URLSession.isolated().dataTask(.promise, with: nginx.secure("/file"))
                }
                #expect(await request.urlErrorCode() == .serverCertificateUntrusted)
            }
        }
    }

    /// nginx on two ports of the loopback address, with gzip on both and HTTP/2 on the second.
    struct Nginx {
        static let path = ProcessInfo.processInfo.environment["PLEDGE_NGINX"]
        static let contents = Data.pattern(count: 9_000_000)

        private let folder: Folder
        private let ports: [Int]

        static func serve(_ body: (Nginx) async throws -> Void) async throws {
            let ports = try [RefusingPort(), RefusingPort()].compactMap(\.url.port)
            let nginx = Nginx(folder: try Folder(contents: contents), ports: ports)
            let root = nginx.folder.url.path
            try nginx.configuration.write(toFile: "\(root)/conf", atomically: false, encoding: .utf8)
            let certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
            _ = try await script(#"cd "$1" && \#(certify) -subj /CN=test -addext subjectAltName=IP:127.0.0.1"#, root)
                .launch(.promise).async()
            let server = program(try #require(path), ["-p", root, "-c", "conf", "-e", "stderr"]).launch(.promise)
            defer { server.cancel() }
            try await withRetry(attempts: 200, backoff: .constant(.milliseconds(50))) {
                _ = try await URLSession.shared.dataTask(.promise, with: nginx.plain("/nothing")).async()
            }
            try await Loader.authorityFile.withValue("\(root)/cert") { try await body(nginx) }
            server.cancel()
            await server.expectCancellation()
        }

        func plain(_ target: String) -> URL { URL(string: "http://127.0.0.1:\(ports[0])\(target)")! }
        func secure(_ target: String) -> URL { URL(string: "https://127.0.0.1:\(ports[1])\(target)")! }

        /// The requests that have been answered. nginx has one thread, so it has logged them when it answers another.
        func log() async throws -> [String] {
            _ = try await URLSession.shared.dataTask(.promise, with: plain("/nothing")).async()
            return try String(contentsOf: folder.url.appending(path: "log"), encoding: .utf8).components(
                separatedBy: "\n")
        }

        private var configuration: String {
            """
            daemon off; master_process off; pid pid; events {}
            http {
                log_format line $request; access_log log line; gzip on; gzip_types *;
                \(["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path .;" }.joined())
                server {
                    listen 127.0.0.1:\(ports[0]); listen 127.0.0.1:\(ports[1]) ssl http2;
                    ssl_certificate cert; ssl_certificate_key key; root .;
                    location /post { return 200 done; }
                    location /nothing { return 204; }
                }
            }
            """
        }
    }
#endif
