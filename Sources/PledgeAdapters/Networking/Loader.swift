import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// A way to run a transfer with `URLSession`. Each system uses one.
///
/// Apple's two are compiled on Linux as well, so that the tests can run them there.
package enum Loader: Sendable, CaseIterable {
    #if canImport(FoundationNetworking)
        /// Linux: requests that Pledge runs itself, in a companion of the caller's session.
        case companion
    #endif
    /// iOS 15, macOS 12 and later: a task of the caller's session, with a delegate of its own.
    case taskDelegate
    /// Apple's older systems, where a task cannot have a delegate: a task with a completion handler.
    case completionHandler

    /// The first that this system has, unless a test binds another.
    package static let current: TaskLocal<Loader> = TaskLocal(wrappedValue: allCases[0])

    /// The certificates that `companion` trusts in place of the system's, if a test binds a file.
    package static let authorityFile: TaskLocal<String?> = TaskLocal(wrappedValue: nil)

    /// Starts `transfer`, and gives a function that stops it from any thread.
    func start(_ transfer: Transfer, in session: URLSession) throws -> @Sendable () -> Void {
        #if canImport(FoundationNetworking)
            if self == .companion { return CompanionLoad.start(transfer, in: session).cancel }
        #endif
        guard session.configuration.identifier == nil else {
            // Giving such a task a delegate or a completion handler raises an exception.
            throw URLError(
                .unknown, because: "A background session cannot run promises. Use a default or an ephemeral one")
        }
        let ending = Ending(of: transfer, in: session)
        let task: URLSessionTask
        if self == .taskDelegate, #available(macOS 12, iOS 15, tvOS 15, watchOS 8, *) {
            task = session.makeTask(transfer.request, uploading: transfer.upload)
            task.delegate = TaskDelegate(transfer, ending: ending)
        } else {
            task = CompletionHandlerLoad.makeTask(for: transfer, in: session, ending: ending)
        }
        task.resume()
        return { task.cancel() }
    }
}

extension URLSession {
    /// A task that is never resumed, and so ends only when it or the whole session is cancelled.
    ///
    /// It is a download because the cache is never asked about one: on Linux that would make `cancel()` unsafe.
    func makePlaceholder(onCancel: @escaping @Sendable () -> Void) -> URLSessionTask? {
        URL(string: "data:,").map { downloadTask(with: URLRequest(url: $0)) { _, _, _ in onCancel() } }
    }

    /// A task, not yet resumed, that reports to a delegate.
    fileprivate func makeTask(_ request: URLRequest, uploading upload: Upload?) -> URLSessionTask {
        switch upload {
        case nil: dataTask(with: request)
        case .data(let data): uploadTask(with: request, from: data)
        case .file(let file): uploadTask(with: request, fromFile: file.url)
        }
    }
}

extension Result<URLResponse, any Error> {
    /// The response, unless there is an `error`. A custom `URLProtocol` can finish with neither.
    init(_ response: URLResponse?, error: (any Error)?) {
        self = error.map { .failure($0) } ?? response.map { .success($0) } ?? .failure(URLError(.badServerResponse))
    }
}
