import Foundation
import Pledge

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The promise's side of one request: it gathers the body, reports progress and settles.
///
/// A `Load`, of which each platform has its own, talks to `URLSession` and tells the transfer what happens, one event
/// at a time. Uploads and downloads are data tasks with a delegate too: on Linux a task with a completion handler
/// reports no bytes, and a download task leaves its temporary file behind.
final class Transfer: Sendable {
    typealias Output = (data: Data, response: URLResponse)

    private struct Body {
        var data: Data = Data()
        /// Nil while the body goes to `data`: always, unless this is the successful response to a download.
        var saved: TransferProgress?
    }

    let request: URLRequest
    let upload: Data?
    private let download: PartialFile?
    private let reporter: ProgressReporter?
    private let seal: Resolver<Output>
    private let body: Locked<Body> = Locked(Body())

    /// Starts `request`. The promise of a download gives empty data if the body has been saved.
    static func start(
        _ request: URLRequest, in session: URLSession, uploading upload: Data? = nil, savingTo destination: URL? = nil,
        progress: TransferProgress.Handler? = nil, file: StaticString, line: UInt
    ) -> Promise<Output> {
        Promise(file: file, line: line) { seal in
            let transfer = Transfer(
                request: request, upload: upload, download: try destination.map(PartialFile.init),
                reporter: progress.map(ProgressReporter.init), seal: seal)
            let load = Load.start(transfer, in: session)
            seal.onCancel {
                transfer.abandon()
                load?.cancel()
            }
        }
    }

    private init(
        request: URLRequest, upload: Data?, download: PartialFile?, reporter: ProgressReporter?, seal: Resolver<Output>
    ) {
        self.request = request
        self.upload = upload
        self.download = download
        self.reporter = reporter
        self.seal = seal
    }

    func didSend(totalBytes: Int64) {
        guard let size = upload.map({ Int64($0.count) }) else { return }
        reporter?.report(TransferProgress(completedBytes: min(totalBytes, size), totalBytes: size))
    }

    /// Begins a body, and forgets that of an earlier response, such as a challenge.
    func didReceive(_ response: URLResponse) {
        let isSaved = download != nil && response.isSuccess
        let progress = TransferProgress(completedBytes: 0, totalBytes: response.decodedLength)
        body.withLock { $0 = Body(saved: isSaved ? progress : nil) }
    }

    func didReceive(_ data: Data) throws {
        let saved: TransferProgress? = body.withLock { body in
            guard let before = body.saved else {
                body.data.append(data)
                return nil
            }
            let count = before.completedBytes + Int64(data.count)
            body.saved = TransferProgress(completedBytes: count, totalBytes: before.totalBytes)
            return body.saved
        }
        guard let saved else { return }
        try download?.append(data)
        reporter?.report(saved)
    }

    func didFinish(_ result: Result<URLResponse, any Error>) {
        guard let reporter, case .success = result else { return settle(result) }
        reporter.afterLastReport { self.settle(result) }
    }

    private func settle(_ result: Result<URLResponse, any Error>) {
        do {
            let response = try result.get()
            if response.isSuccess { try download?.commit() }
            seal.fulfill((body.withLock { $0.data }, response))
        } catch {
            abandon()
            seal.reject(error)
        }
    }

    private func abandon() {
        reporter?.stop()
        download?.discard()
    }
}

extension URLResponse {
    fileprivate var isSuccess: Bool {
        (self as? HTTPURLResponse).map { (200..<300).contains($0.statusCode) } ?? true
    }

    /// The size of the body as it will arrive. `Content-Length` does not give that for a compressed one.
    fileprivate var decodedLength: Int64? {
        let encoding = (self as? HTTPURLResponse)?.value(forHTTPHeaderField: "Content-Encoding") ?? "identity"
        return encoding == "identity" && expectedContentLength >= 0 ? expectedContentLength : nil
    }
}

extension URLSession {
    /// A task, not yet resumed, that reports to a delegate.
    func makeTask(_ request: URLRequest, uploading upload: Data?) -> URLSessionTask {
        upload.map { uploadTask(with: request, from: $0) } ?? dataTask(with: request)
    }
}

extension URLSessionTask {
    /// The response, unless there is an `error`. A custom `URLProtocol` can finish with neither.
    func outcome(error: (any Error)?) -> Result<URLResponse, any Error> {
        if let error { return .failure(error) }
        return response.map { .success($0) } ?? .failure(URLError(.badServerResponse))
    }
}
