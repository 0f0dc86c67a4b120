import Foundation
import LoopbackServer
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The manual's recipe.
func etag(of url: URL) -> Promise<String> {
    var request = URLRequest(url: url)
    request.httpMethod = "HEAD"
    request.setValue("identity", forHTTPHeaderField: "Accept-Encoding")  // a compressed copy has another tag
    return URLSession.shared.dataTask(.promise, with: request).validate()
        .compactMap(on: nil) { ($0.response as? HTTPURLResponse)?.value(forHTTPHeaderField: "ETag") }
}

func resume(_ url: URL, tagged etag: String, appendingTo file: FileHandle) -> Promise<Void> {
    firstly {
        let start = try file.seekToEnd()
        var request = URLRequest(url: url)
        request.allHTTPHeaderFields = [
            "Range": "bytes=\(start)-\(start + 7_999_999)", "If-Match": etag, "Accept-Encoding": "identity",
        ]
        return URLSession.shared.dataTask(.promise, with: request)
    }
    .validate(statusCodes: [206, 416])
    .then(on: .global()) { piece, response -> Promise<Void> in
        if (response as? HTTPURLResponse)?.statusCode == 416 { return .value(()) }  // nothing is left
        try file.write(contentsOf: piece)
        return resume(url, tagged: etag, appendingTo: file)
    }
}

@Suite(.strict, .timeLimit(.minutes(5))) struct ResumingTests {
    @Test func aDownloadInRangesGoesOnFromWhereItBrokeOff() async throws {
        let (folder, film, starts) = (try Folder(contents: Data()), Data.pattern(count: 9_000_000), Recorder<Int>())
        let server = try LoopbackServer { request in
            guard request.headers["if-match"] == "v1" else { return HTTPResponse(status: 412) }
            let bounds = request.headers["range", default: ""].split { !$0.isNumber }.compactMap { Int($0) }
            starts.record(bounds[0])
            guard bounds[0] < film.count else { return HTTPResponse(status: 416) }
            let piece = film.prefix(bounds[1] + 1).dropFirst(bounds[0])
            return HTTPResponse(
                status: 206, body: piece, delivery: starts.count == 2 ? .truncated(after: 5_000) : .whole)
        }
        defer { server.stop() }
        let file = try FileHandle(forWritingTo: folder.file)
        #expect(await resume(server.url(), tagged: "v1", appendingTo: file).urlErrorCode() == .networkConnectionLost)
        await #expect(throws: HTTPStatusError.self) {
            try await resume(server.url(), tagged: "v0", appendingTo: file).async()
        }
        try await resume(server.url(), tagged: "v1", appendingTo: file).async()
        #expect(try folder.contents() == ["file": film])
        #expect(starts.elements == [0, 8_000_000, 8_000_000, 9_000_000])
    }
}
