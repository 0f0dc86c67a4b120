#if !canImport(FoundationNetworking)
    import Foundation

    /// Runs a transfer as a task of the caller's session, whose delegate gets every message not handled here.
    struct Load: Sendable {
        private let task: URLSessionTask

        /// Nil if the transfer has failed before it could start.
        static func start(_ transfer: Transfer, in session: URLSession) -> Load? {
            guard session.configuration.identifier == nil else {
                // Giving such a task a delegate raises an exception.
                let reason = "A background session cannot run promises. Use a default or an ephemeral one."
                transfer.didFinish(.failure(URLError(.unknown, userInfo: [NSLocalizedDescriptionKey: reason])))
                return nil
            }
            let task = session.makeTask(transfer.request, uploading: transfer.upload)
            task.delegate = TaskDelegate(transfer)
            task.resume()
            return Load(task: task)
        }

        func cancel() { task.cancel() }
    }

    private final class TaskDelegate: NSObject, URLSessionDataDelegate {
        private let transfer: Transfer

        init(_ transfer: Transfer) { self.transfer = transfer }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
            totalBytesExpectedToSend: Int64
        ) {
            transfer.didSend(totalBytes: totalBytesSent)
        }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
            completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
        ) {
            transfer.didReceive(response)
            completionHandler(.allow)
        }

        func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
            do {
                try transfer.didReceive(data)
            } catch {
                transfer.didFinish(.failure(error))
                dataTask.cancel()
            }
        }

        func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
            transfer.didFinish(task.outcome(error: error))
        }
    }
#endif
