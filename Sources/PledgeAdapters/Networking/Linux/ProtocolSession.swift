#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    /// Runs what is not plain HTTP, such as a `data:` URL or a request that a custom `URLProtocol` takes, in a session
    /// with the caller's configuration and no cache.
    ///
    /// In Foundation 6.3.1 a task cannot be cancelled safely in a session that has a `URLCache`. `cancel()` then has
    /// its "stop" queued from the cache's thread, and traps if the task has left the session by then. Without a cache
    /// the stop is queued by the time `cancel()` returns. A task leaves through its last message, which comes on the
    /// queue that cancels, so the stop comes first.
    struct ProtocolSession {
        private struct Task: Exchange {
            let task: URLSessionTask
            let router: Router

            /// Even a task that has reported its end may need this: one with a malformed `data:` URL stays in the session.
            func stop() {
                router.loads[task.taskIdentifier] = nil
                if task.state != .completed { task.cancel() }
            }
        }

        private let router: Router
        private let session: URLSession

        init(copying original: URLSessionConfiguration, queue: DispatchQueue) {
            // Sound because a configuration's copy is a configuration.
            let configuration = original.copy() as! URLSessionConfiguration
            configuration.urlCache = nil
            configuration.httpCookieStorage = nil
            configuration.timeoutIntervalForRequest = original.timeoutIntervalForRequest.usable().rounded(.up)
            let messages = OperationQueue()
            messages.maxConcurrentOperationCount = 1
            messages.underlyingQueue = queue
            router = Router(queue: queue)
            session = URLSession(configuration: configuration, delegate: router, delegateQueue: messages)
        }

        func start(_ request: URLRequest, uploading upload: Upload?, for load: CompanionLoad) throws -> any Exchange {
            // Foundation traps when a data task receives anything from a WebSocket URL.
            if let scheme = request.url?.scheme, ["ws", "wss"].contains(scheme) { throw URLError(.unsupportedURL) }
            var request = request
            // Foundation cuts a timeout down to whole seconds, so that half a second is none.
            request.timeoutInterval = request.timeoutInterval.usable().rounded(.up)
            // A protocol sees only the request, so the body goes there, as it does on Apple's systems.
            switch upload {
            case .data(let data): request.httpBodyStream = InputStream(data: data)
            case .file(let file): request.httpBodyStream = InputStream(url: file.url)
            case nil: break
            }
            let task = session.dataTask(with: request)
            router.loads[task.taskIdentifier] = load
            task.resume()
            return Task(task: task, router: router)
        }
    }

    /// Hands each message to the load that it concerns. Sound as `Sendable` because `loads` is used only on `queue`.
    private final class Router: NSObject, URLSessionDataDelegate, @unchecked Sendable {
        var loads: [Int: CompanionLoad] = [:]
        private let queue: DispatchQueue

        init(queue: DispatchQueue) { self.queue = queue }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
            completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
        ) {
            tellLoad(of: dataTask) { try $0.didReceive(response) }
            completionHandler(.allow)
        }

        func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
            tellLoad(of: dataTask) { try $0.didReceive(data) }
        }

        /// The load answers a 401 with another exchange.
        func urlSession(
            _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
            completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
        ) {
            tellLoad(of: task) { $0.exchangeDidEnd(error: nil) }
        }

        /// For a malformed `data:` URL this comes on another queue, and with an `NSError` that is no `URLError`.
        func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
            let cause = error.map { error -> any Error in
                let failure = error as NSError
                guard failure.domain == NSURLErrorDomain, let code = URLError.Code(rawValue: failure.code) else {
                    return error
                }
                return URLError(code, userInfo: failure.userInfo)
            }
            queue.async { self.tellLoad(of: task) { $0.exchangeDidEnd(error: cause) } }
        }

        private func tellLoad(of task: URLSessionTask, _ message: (CompanionLoad) throws -> Void) {
            guard let load = loads[task.taskIdentifier] else { return }
            do { try message(load) } catch { load.exchangeDidEnd(error: error) }
        }
    }
#endif
