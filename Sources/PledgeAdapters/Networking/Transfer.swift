import Foundation
import Pledge

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The promise's side of one request: it gathers the body, reports progress and settles.
///
/// A `Loader` talks to `URLSession` and tells the transfer what happens. Only `didFinish` runs the user's code. Where
/// it can be, a download is a data task too, so that it is written once, and straight to its destination's disk.
final class Transfer: Sendable {
    typealias Output = (data: Data, response: URLResponse)

    /// Stops a transfer that has all that is kept of a download's error page. The transfer ends with that response.
    struct PageCut: Error {
        let response: URLResponse
    }

    private struct Body {
        var response: URLResponse?
        var data: Data = Data()
        /// Nil while the body goes to `data`: always, unless this is the successful response to a download.
        var saved: TransferProgress?
    }

    static let errorPageLimit: Int = 1 << 20

    let request: URLRequest
    let upload: Upload?
    private let download: PartialFile?
    private let asksForRange: Bool
    /// The most bytes of a body that are held in memory.
    private let limit: Int
    private let progress: ProgressReporter?
    private let seal: Resolver<Output>
    private let body: Locked<Body> = Locked(Body())
    private let hasFinished: Locked<Bool> = Locked(false)

    var isDownload: Bool { download != nil }

    /// Every request starts here, and has ended when this promise settles. That of a download gives empty data if the
    /// body has been saved.
    static func start(
        _ request: URLRequest, in session: URLSession, uploading upload: @autoclosure () throws -> Upload? = nil,
        savingTo destination: URL? = nil, limit: Int, progress: TransferProgress.Handler? = nil, file: StaticString,
        line: UInt, isolation: (any Actor)? = nil
    ) -> Promise<Output> {
        Promise(file: file, line: line) { seal in
            seal.waits(for: "a request")
            // On Linux, changing a request that has no URL traps.
            guard request.url != nil else { throw URLError(.unsupportedURL, because: "The request has no URL") }
            guard destination == nil || request.httpMethod != "HEAD" else {
                throw URLError(.zeroByteResource, because: "A HEAD request has no body to save")
            }
            var reporter: ProgressReporter?
            // Not `map`: an `@isolated(any)` function is a generic argument only from iOS 18.
            if let progress { reporter = ProgressReporter(handler: progress, writtenIn: isolation) }
            let transfer = try Transfer(
                request: destination == nil ? request : request.preferringIdentity(in: session), upload: upload(),
                download: destination.map(PartialFile.init),
                asksForRange: destination != nil && request.has("Range", in: session), limit: limit, progress: reporter,
                seal: seal)
            do {
                let stop = try Loader.current.get().start(transfer, in: session)
                seal.onCancel {
                    transfer.abandon()
                    stop()
                }
            } catch {
                transfer.didFinish(.failure(error))
            }
        }.holdingVirtualTime()
    }

    private init(
        request: URLRequest, upload: Upload?, download: PartialFile?, asksForRange: Bool, limit: Int,
        progress: ProgressReporter?, seal: Resolver<Output>
    ) throws {
        guard limit >= 0 else { throw URLError(.dataLengthExceedsMaximum, because: "The limit \(limit) is negative") }
        var request = request
        // A GET cannot have a body.
        if upload != nil, request.httpMethod == "GET" { request.httpMethod = "POST" }
        self.request = request
        self.upload = upload
        self.download = download
        self.asksForRange = asksForRange
        self.limit = limit
        self.seal = seal
        self.progress = progress
    }

    func didSend(totalBytes: Int64) {
        guard let size = upload?.size else { return }
        progress?.report(TransferProgress(completedBytes: min(totalBytes, size), totalBytes: size))
    }

    /// Forgets the body of an earlier response, such as a challenge. Nil stands for a response that is still to come.
    func beginBody(of response: URLResponse?) throws {
        let saved = response.flatMap { downloadProgress(at: 0, of: $0) }
        if saved != nil { PartialFile.waitIfTheDiskIsBehind() }
        body.withLock { $0 = Body(response: response, saved: saved) }
        try checkSize(0, of: response)
    }

    /// False if the response only describes a body, with fields such as `Content-Length`.
    func expectsBody(of response: URLResponse) -> Bool {
        request.httpMethod != "HEAD" && ![204, 304].contains((response as? HTTPURLResponse)?.statusCode)
    }

    /// Throws if a body of which `count` bytes have arrived is more than may be held in memory, or says it will be.
    func checkSize(_ count: Int64, of response: URLResponse?) throws {
        if isDownload, let response {
            if !isSaved(response), count > limit { throw PageCut(response: response) }
            return
        }
        let announced = response.flatMap { expectsBody(of: $0) ? $0.decodedLength : nil } ?? 0
        guard max(count, announced) > limit else { return }
        throw URLError(.dataLengthExceedsMaximum, because: "The response's body is over the limit of \(limit) bytes")
    }

    func didReceive(_ data: Data) throws {
        if let saved = try keep(data) { progress?.report(saved) }
    }

    /// Reports how much of a download the system has put in a file of its own.
    func didSpool(totalBytes: Int64, of response: URLResponse) {
        if let spooled = downloadProgress(at: totalBytes, of: response) { progress?.report(spooled) }
    }

    /// Adds to the body without a report, and gives the progress if that went to the download's file.
    @discardableResult
    func keep(_ data: Data) throws -> TransferProgress? {
        let (held, response) = body.withLock { ($0.data.count, $0.response) }
        let saved: TransferProgress? = body.withLock { body in
            guard let before = body.saved else {
                body.data.append(data.prefix(limit - body.data.count))
                return nil
            }
            let count = before.completedBytes + Int64(data.count)
            body.saved = TransferProgress(completedBytes: count, totalBytes: before.totalBytes)
            return body.saved
        }
        if saved == nil {
            try checkSize(Int64(held) + Int64(data.count), of: response)
        } else {
            try download?.append(data)
        }
        return saved
    }

    /// Only the first call counts.
    func didFinish(_ result: Result<URLResponse, any Error>) {
        let isFirst = hasFinished.withLock { hasFinished in
            defer { hasFinished = true }
            return !hasFinished
        }
        guard isFirst else { return }
        if case .failure(let cut as PageCut) = result { return settle(.success(cut.response)) }
        guard let download, case .success(let response) = result, isSaved(response) else { return report(result) }
        download.synchronize { self.report($0.map { response }) }
    }

    /// Whether `response` brings a download its file. A 204 or a 205 has none, and a 206 only a part.
    private func isSaved(_ response: URLResponse) -> Bool {
        guard isDownload, let status = (response as? HTTPURLResponse)?.statusCode else { return isDownload }
        return (200..<300).contains(status) && status != 204 && status != 205 && (status != 206 || asksForRange)
    }

    private func report(_ result: Result<URLResponse, any Error>) {
        guard let progress, case .success = result else { return settle(result) }
        progress.afterLastReport { self.settle(result) }
    }

    private func downloadProgress(at count: Int64, of response: URLResponse) -> TransferProgress? {
        guard isSaved(response) else { return nil }
        return TransferProgress(completedBytes: count, totalBytes: response.decodedLength)
    }

    private func settle(_ result: Result<URLResponse, any Error>) {
        do {
            let response = try result.get()
            let data = body.withLock { $0.data }
            if isDownload, !isSaved(response), let response = response as? HTTPURLResponse {
                throw HTTPStatusError(response: response, body: data)
            }
            try download?.commit()
            seal.fulfill((data, response))
        } catch {
            abandon()
            seal.reject(error)
        }
    }

    private func abandon() {
        progress?.stop()
        download?.discard()
    }
}

extension URLRequest {
    /// Asks for a body as it is, unless the request or its session names an encoding. Servers often send a compressed
    /// body without a length, and then a connection that breaks looks like its end.
    fileprivate func preferringIdentity(in session: URLSession) -> URLRequest {
        guard !has("Accept-Encoding", in: session) else { return self }
        var request = self
        request.setValue("identity", forHTTPHeaderField: "Accept-Encoding")
        return request
    }

    /// Whether the request or its session has a header field of this name.
    fileprivate func has(_ name: String, in session: URLSession) -> Bool {
        let sessionsNames = (session.configuration.httpAdditionalHeaders ?? [:]).keys.map { "\($0.base)".lowercased() }
        return value(forHTTPHeaderField: name) != nil || sessionsNames.contains(name.lowercased())
    }
}

extension URLResponse {
    /// The size of the body as it will arrive. `Content-Length` does not give that for a compressed one.
    fileprivate var decodedLength: Int64? {
        let encoding = (self as? HTTPURLResponse)?.value(forHTTPHeaderField: "Content-Encoding") ?? "identity"
        return encoding.lowercased() == "identity" && expectedContentLength >= 0 ? expectedContentLength : nil
    }
}
