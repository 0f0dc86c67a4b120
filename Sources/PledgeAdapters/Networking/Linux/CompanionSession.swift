#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking
    import Pledge

    /// The session that runs a caller's requests on Linux: the caller's configuration, less its cache, with a delegate
    /// and a serial queue of ours. There is one for each session of a caller, so that connections are reused.
    ///
    /// A task cannot be cancelled safely in a session that has a `URLCache`. `cancel()` then waits for the cache lookup
    /// that `resume()` began, and has its "stop" queued from the cache's thread. If the request ends first, the stop
    /// finds the task gone from the session's registry, and Foundation traps. Without a cache, `cancel()` has queued
    /// the stop by the time it returns; and since a task's removal is queued from the delegate queue, where `Load`
    /// makes all its calls, the stop comes first. Little is lost: this Foundation never stores a response in the cache.
    final class CompanionSession: Sendable {
        private struct Entry {
            weak var owner: URLSession?
            let companion: CompanionSession
        }

        private static let entries: Locked<[ObjectIdentifier: Entry]> = Locked([:])

        /// Where delegate messages arrive, and where every task is resumed and cancelled.
        let queue: DispatchQueue = DispatchQueue(label: "Pledge.URLSession")
        private let session: URLSession
        private let router: Router

        static func of(_ owner: URLSession) -> CompanionSession {
            let key = ObjectIdentifier(owner)
            if let entry = entries.withLock({ $0[key] }), entry.owner != nil { return entry.companion }

            let fresh = Entry(owner: owner, companion: CompanionSession(copying: owner.configuration))
            // The old table is handed out so that the companions of departed sessions are released outside the lock.
            let (companion, _) = entries.withLock { entries in
                let old = entries
                entries = old.filter { $0.value.owner != nil }.merging([key: fresh]) { existing, _ in existing }
                return (entries[key, default: fresh].companion, old)
            }
            return companion
        }

        private init(copying original: URLSessionConfiguration) {
            // Sound because a configuration's copy is a configuration.
            let configuration = original.copy() as! URLSessionConfiguration
            configuration.urlCache = nil
            configuration.timeoutIntervalForRequest =
                original.timeoutIntervalForRequest.supportedTimeout ?? URLRequest.defaultTimeout
            let delegateQueue = OperationQueue()
            delegateQueue.maxConcurrentOperationCount = 1
            delegateQueue.underlyingQueue = queue
            router = Router(queue: queue)
            session = URLSession(configuration: configuration, delegate: router, delegateQueue: delegateQueue)
        }

        /// Starts a task whose messages go to `load`. Call it on `queue`.
        func startTask(_ request: URLRequest, uploading upload: Data?, for load: Load) -> URLSessionTask {
            let task = session.makeTask(request.withSupportedTimeout, uploading: upload)
            router.loads[task.taskIdentifier] = load
            task.resume()
            return task
        }

        /// Silences `task` and stops it. Call it on `queue`.
        ///
        /// Even a task that has reported its end may need this: one with a malformed `data:` URL stays in the session.
        func endTask(_ task: URLSessionTask) {
            router.loads[task.taskIdentifier] = nil
            if task.state != .completed { task.cancel() }
        }
    }

    /// Hands each delegate message to the load that it concerns, and drops it if that task has been ended.
    ///
    /// Dropping a question is deliberate: answering one about a redirect after `cancel()` makes Foundation trap.
    /// Sound as `Sendable` because `loads` is used only on `queue`.
    private final class Router: NSObject, URLSessionDataDelegate, @unchecked Sendable {
        var loads: [Int: Load] = [:]
        private let queue: DispatchQueue

        init(queue: DispatchQueue) { self.queue = queue }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
            totalBytesExpectedToSend: Int64
        ) {
            loads[task.taskIdentifier]?.transfer.didSend(totalBytes: totalBytesSent)
        }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
            completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
        ) {
            loads[dataTask.taskIdentifier]?.transfer.didReceive(response)
            completionHandler(.allow)
        }

        func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
            loads[dataTask.taskIdentifier]?.didReceive(data)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
            newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
        ) {
            loads[task.taskIdentifier]?.redirect(task, by: response, decline: { completionHandler(nil) })
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
            completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
        ) {
            loads[task.taskIdentifier]?.authenticate(task, for: challenge) { completionHandler(.useCredential, $0) }
        }

        func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
            // For a malformed `data:` URL this is called on Foundation's work queue, where `cancel()` would deadlock.
            queue.async { self.loads[task.taskIdentifier]?.didComplete(task, error: error) }
        }
    }
#endif
