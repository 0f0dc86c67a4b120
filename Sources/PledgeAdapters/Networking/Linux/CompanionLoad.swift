#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    /// Runs a transfer on Linux as a series of exchanges: another for each redirect, and for each answer to a challenge.
    ///
    /// It asks the caller's delegate about both. Sound as `Sendable` because its variables are used only on the
    /// companion's queue, once `start` has handed it over.
    final class CompanionLoad: @unchecked Sendable {
        private enum Phase {
            case starting
            case exchanging(any Exchange, response: URLResponse?)
            /// The caller's delegate has been shown this task, and has not answered.
            case asking(StandInTask)
            case ended
        }

        let transfer: Transfer
        let authorityFile: String? = Loader.authorityFile.get()
        private let owner: URLSession
        private let companion: CompanionSession
        private let timer: RequestTimer
        private var hop: Hop
        private var phase: Phase = .starting
        private var sentCount: Int64 = 0
        /// Through it `invalidateAndCancel()` reaches this load, and `finishTasksAndInvalidate()` waits for it.
        private var placeholder: URLSessionTask?

        var cookies: CookieJar? { CookieJar(for: hop.request, in: companion.configuration) }

        static func start(_ transfer: Transfer, in session: URLSession) -> CompanionLoad {
            let load = CompanionLoad(transfer, owner: session)
            if session !== URLSession.shared {
                load.placeholder = session.makePlaceholder { [weak load] in load?.cancel() }
            }
            load.companion.queue.async { if case .starting = load.phase { load.send() } }
            return load
        }

        private init(_ transfer: Transfer, owner: URLSession) {
            self.transfer = transfer
            self.owner = owner
            companion = .of(owner)
            timer = RequestTimer(
                queue: companion.queue,
                allowingInAll: companion.configuration.timeoutIntervalForResource.usable(or: .week))
            let additionalFields = companion.configuration.httpAdditionalHeaders as? [String: String] ?? [:]
            hop = Hop(request: transfer.request, upload: transfer.upload, additionalFields: additionalFields)
        }

        /// Safe from any thread.
        func cancel() {
            companion.queue.async { self.finish(.failure(URLError(.cancelled))) }
        }

        func noteActivity() { timer.noteActivity() }

        func didRewind() { sentCount = 0 }

        func didSend(count: Int) {
            timer.noteActivity()
            sentCount += Int64(count)
            transfer.didSend(totalBytes: sentCount)
        }

        /// After an error from this or the next, the exchange ends with it.
        func didReceive(_ response: URLResponse) throws {
            timer.noteActivity()
            if case .exchanging(let exchange, _) = phase { phase = .exchanging(exchange, response: response) }
            try transfer.beginBody(of: response)
        }

        func didReceive(_ data: Data) throws {
            timer.noteActivity()
            try transfer.didReceive(data)
        }

        func exchangeDidEnd(error: (any Error)?) {
            guard case .exchanging(let exchange, let response) = phase else { return }
            // The page of a redirect or a challenge is not needed whole.
            let outcome = Result(response, error: error is Transfer.PageCut ? nil : error)
            guard case .success(let response as HTTPURLResponse) = outcome else { return finish(outcome) }
            do {
                // As on Apple's systems, what a custom protocol gives is no redirect.
                if exchange is CurlExchange, let proposal = try hop.proposal(after: response) {
                    redirect(by: response, to: proposal)
                } else if let space = hop.protectionSpace(demandedBy: response) {
                    authenticate(in: space, after: response)
                } else {
                    finish(outcome)
                }
            } catch {
                finish(.failure(error))
            }
        }

        private func send() {
            sentCount = 0
            let own = hop.request.timeoutInterval
            let timeout = own == .defaultTimeout ? companion.configuration.timeoutIntervalForRequest : own
            timer.start(allowingSilence: timeout.usable()) {
                self.finish(.failure(URLError(.timedOut)))
            }
            do {
                try transfer.beginBody(of: nil)
                let request = try hop.outgoingRequest(cookies: cookies)
                enter(.exchanging(try companion.start(request, uploading: hop.upload, for: self), response: nil))
            } catch {
                finish(.failure(error))
            }
        }

        private func enter(_ next: Phase) {
            if case .exchanging(let exchange, _) = phase { exchange.stop() }
            phase = next
        }

        private func finish(_ result: Result<URLResponse, any Error>) {
            if case .ended = phase { return }
            enter(.ended)
            timer.stop()
            companion.settlingQueue.async { [transfer, placeholder] in
                placeholder?.cancel()
                transfer.didFinish(result)
            }
        }

        private func redirect(by response: HTTPURLResponse, to proposal: URLRequest) {
            askDelegate(after: response, default: proposal) { [owner] delegate, task, reply in
                delegate.urlSession(
                    owner, task: task, willPerformHTTPRedirection: response, newRequest: proposal,
                    completionHandler: reply)
            } then: { (next: URLRequest?) in
                guard let next else { return self.finish(.success(response)) }
                do { self.hop = try self.hop.followed(by: next) } catch { return self.finish(.failure(error)) }
                self.send()
            }
        }

        /// Sends the request again with a credential, or ends with the 401 as the response.
        private func authenticate(in space: URLProtectionSpace, after response: HTTPURLResponse) {
            typealias Answer = (URLSession.AuthChallengeDisposition, URLCredential?)
            // The delegate may be asking a person for a password.
            timer.pause()
            let failureCount = hop.answerCount
            let stored =
                failureCount == 0 ? companion.configuration.urlCredentialStorage?.defaultCredential(for: space) : nil
            askDelegate(after: response, default: (.performDefaultHandling, nil)) { [owner] delegate, task, reply in
                let challenge = URLAuthenticationChallenge(
                    protectionSpace: space, proposedCredential: stored, previousFailureCount: failureCount,
                    failureResponse: response, error: nil, sender: task)
                delegate.urlSession(owner, task: task, didReceive: challenge) { reply(($0, $1)) }
            } then: { (answer: Answer) in
                switch (answer, stored) {
                case ((.useCredential, let credential?), _), ((.performDefaultHandling, _), let credential?):
                    self.hop.answer(with: credential)
                    self.send()
                case ((.cancelAuthenticationChallenge, _), _): self.finish(.failure(URLError.refusedChallenge))
                default: self.finish(.success(response))
                }
            }
        }

        /// Puts a question to the caller's delegate on its own queue. Only its first answer counts, and only until the
        /// load has ended.
        private func askDelegate<Answer: Sendable>(
            after response: HTTPURLResponse, default answer: Answer,
            question:
                @escaping @Sendable (any URLSessionTaskDelegate, StandInTask, @escaping @Sendable (Answer) -> Void) ->
                Void,
            then proceed: @escaping @Sendable (Answer) -> Void
        ) {
            let task = StandInTask(
                original: transfer.request, current: hop.request, response: response, onCancel: cancel)
            enter(.asking(task))
            guard let delegate = owner.delegate as? any URLSessionTaskDelegate else { return proceed(answer) }
            owner.delegateQueue.addOperation {
                question(delegate, task) { answer in
                    self.companion.queue.async { if case .asking(task) = self.phase { proceed(answer) } }
                }
            }
        }
    }
#endif
