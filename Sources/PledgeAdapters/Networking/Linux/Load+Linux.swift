#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    /// Runs a transfer in the companion of the caller's session, and sees to it that the transfer ends.
    ///
    /// It follows redirects with a task each, because Foundation's own way drops the body, and it asks the caller's
    /// delegate about redirects and challenges. Sound as `Sendable` because its variables are used only on the
    /// companion's queue, once `start` has handed it over.
    final class Load: @unchecked Sendable {
        private static let redirectLimit: Int = 20

        let transfer: Transfer
        private let owner: URLSession
        private let companion: CompanionSession
        private var request: URLRequest
        private var upload: Data?
        private var redirectCount: Int = 0
        /// Nil once the load has ended.
        private var task: URLSessionTask?
        /// A task of the caller's session that is never resumed. Through it `invalidateAndCancel()` reaches this load,
        /// and `finishTasksAndInvalidate()` waits for it. The cache is never asked about a download task.
        private var placeholder: URLSessionDownloadTask?

        /// Nil if the transfer has failed before it could start.
        static func start(_ transfer: Transfer, in session: URLSession) -> Load? {
            // Foundation traps when a data task receives anything from a WebSocket URL.
            if let scheme = transfer.request.url?.scheme, ["ws", "wss"].contains(scheme) {
                transfer.didFinish(.failure(URLError(.unsupportedURL)))
                return nil
            }
            let load = Load(transfer, owner: session)
            if session !== URLSession.shared, let nothing = URL(string: "data:,") {
                load.placeholder = session.downloadTask(with: nothing) { [weak load] _, _, _ in load?.cancel() }
            }
            load.companion.queue.async { load.send() }
            return load
        }

        private init(_ transfer: Transfer, owner: URLSession) {
            self.transfer = transfer
            self.owner = owner
            self.companion = .of(owner)
            self.request = transfer.request
            self.upload = transfer.upload
        }

        /// Safe from any thread.
        func cancel() {
            companion.queue.async { self.finish(.failure(URLError(.cancelled))) }
        }

        func didReceive(_ data: Data) {
            do { try transfer.didReceive(data) } catch { finish(.failure(error)) }
        }

        func didComplete(_ task: URLSessionTask, error: (any Error)?) {
            // Foundation reports a malformed `data:` URL with a bare `NSError`, which is no `URLError` here.
            guard let failure = error.map({ $0 as NSError }), failure.domain == NSURLErrorDomain,
                let code = URLError.Code(rawValue: failure.code)
            else { return finish(task.outcome(error: error)) }
            // It has no code for a body that breaks off. Apple's systems call that a lost connection.
            let brokeOff = code == .unknown && task.response != nil
            finish(.failure(URLError(brokeOff ? .networkConnectionLost : code, userInfo: failure.userInfo)))
        }

        /// Follows a redirect, or calls `decline` so that the redirect itself becomes the response.
        func redirect(_ task: URLSessionTask, by response: HTTPURLResponse, decline: @escaping @Sendable () -> Void) {
            guard redirectCount < Self.redirectLimit else { return finish(.failure(URLError(.httpTooManyRedirects))) }
            guard let proposal = request.redirected(by: response) else { return decline() }
            askDelegate(about: task, default: proposal) { [owner] delegate, reply in
                delegate.urlSession(
                    owner, task: task, willPerformHTTPRedirection: response, newRequest: proposal,
                    completionHandler: reply)
            } then: { (next: URLRequest?) in
                guard let next else { return decline() }
                // A server must not be able to send the client to a local resource.
                guard next.isHTTP else { return self.finish(.failure(URLError(.unsupportedURL))) }
                self.companion.endTask(task)
                self.redirectCount += 1
                self.request = next
                if next.httpMethod == "GET" { self.upload = nil }
                self.send()
            }
        }

        /// Calls `retry` with a credential, or ends with the 401 as the response. Left to itself, Foundation would
        /// never end a request for which it has no credential.
        func authenticate(
            _ task: URLSessionTask, for challenge: URLAuthenticationChallenge,
            retry: @escaping @Sendable (URLCredential) -> Void
        ) {
            typealias Answer = (URLSession.AuthChallengeDisposition, URLCredential?)
            askDelegate(about: task, default: (.performDefaultHandling, nil)) { [owner] delegate, reply in
                delegate.urlSession(owner, task: task, didReceive: challenge) { reply(($0, $1)) }
            } then: { (answer: Answer) in
                let stored = challenge.previousFailureCount == 0 ? challenge.proposedCredential : nil
                switch (answer, stored) {
                case ((.useCredential, let credential?), _), ((.performDefaultHandling, _), let credential?):
                    retry(credential)
                case ((.cancelAuthenticationChallenge, _), _): self.finish(.failure(URLError(.cancelled)))
                default: self.finish(task.outcome(error: nil))
                }
            }
        }

        private func send() {
            task = companion.startTask(request, uploading: upload, for: self)
        }

        private func finish(_ result: Result<URLResponse, any Error>) {
            guard let task else { return }
            self.task = nil
            companion.endTask(task)
            placeholder?.cancel()
            placeholder = nil
            transfer.didFinish(result)
        }

        /// Puts a question to the caller's delegate on its own queue. The answer is dropped if `task` has ended.
        private func askDelegate<Answer: Sendable>(
            about task: URLSessionTask, default answer: Answer,
            question: @escaping @Sendable (any URLSessionTaskDelegate, @escaping @Sendable (Answer) -> Void) -> Void,
            then proceed: @escaping @Sendable (Answer) -> Void
        ) {
            guard let delegate = owner.delegate as? any URLSessionTaskDelegate else { return proceed(answer) }
            owner.delegateQueue.addOperation {
                question(delegate) { answer in
                    self.companion.queue.async { if self.task === task { proceed(answer) } }
                }
            }
        }
    }
#endif
