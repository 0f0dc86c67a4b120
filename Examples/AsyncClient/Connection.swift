import Foundation
import PledgeAdapters

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// What is asked of the server. Every body, each way, is JSON.
struct Request {
    let path: String
    var body: any Encodable & Sendable = ""
    var priority: TaskPriority = .medium
}

/// Sends requests within the server's limits, tries again while it is busy, and keeps the user's token fresh.
actor Connection {
    nonisolated let requests = PromiseQueue(concurrently: 4, starts: 100, per: .seconds(1))
    private let baseURL: URL

    /// The server takes each token only once, so a refresh that stopped halfway would sign the user out.
    private let refreshes = SingleFlight<Token, Void>(finishesWork: true)

    /// `nil` once the user has signed out, or the server has refused a refresh.
    private var token: Token?

    init(baseURL: URL, token: Token) {
        self.baseURL = baseURL
        self.token = token
    }

    func signOut() {
        token = nil
    }

    /// Sends the request, and once more with a fresh token if the first has expired.
    func send<Reply: Decodable & Sendable>(_ request: Request) async throws -> Reply {
        var used: Token?
        do {
            return try await retrying(request) { token in
                used = token
                return try await exchange(request, as: token)
            }
        } catch let error as HTTPStatusError where error.statusCode == 401 {
            // One who comes late finds another token in place, or none, and so asks for no refresh.
            if let used, used == token { try await refreshes.value(for: used) { try await self.refresh(used) } }
            return try await retrying(request) { try await exchange(request, as: $0) }
        }
    }

    private func refresh(_ expired: Token) async throws {
        guard token == expired else { return }
        let request = Request(path: "refresh", priority: .high)
        do {
            // The token is stored inside the attempt, since its timeout drops a value that comes late.
            try await retrying(request) {
                let fresh: Token = try await exchange(request, as: $0)
                if token == expired { token = fresh }
            }
        } catch let error as HTTPStatusError where error.statusCode == 401 {
            token = nil
        }
    }

    /// Each attempt queues anew, so a wait takes up no place, and has the token of the moment when it starts.
    ///
    /// The timeout is inside the queue, so time in line or offline does not count. It is also inside whatever shares this
    /// request: one that hangs ends for all its callers, and the next starts afresh.
    private func retrying<Reply>(_ request: Request, attempt: nonisolated(nonsending) (Token) async throws -> Reply)
        async throws -> Reply
    {
        let backoff = Backoff.retryAfter(otherwise: .exponential(.milliseconds(20)), ceiling: .seconds(60))
        return try await withRetry(attempts: 5, backoff: backoff.within(.seconds(90)), if: { $0.meansBusy }) {
            try await requests.perform(priority: request.priority, id: request.path) {
                guard let token else { throw SyncError.signedOut }
                return try await withTimeout(.seconds(30)) { try await attempt(token) }
            }
        }
    }

    /// Uses Pledge's adapter: on Linux, cancelling URLSession's own async methods can hang or crash.
    private nonisolated func exchange<Reply: Decodable & Sendable>(_ request: Request, as token: Token) async throws
        -> Reply
    {
        var message = URLRequest(url: baseURL.appendingPathComponent(request.path))
        message.setValue("Bearer \(token.value)", forHTTPHeaderField: "Authorization")
        return try await URLSession.shared.uploadTask(.promise, with: message, from: JSONEncoder().encode(request.body))
            .validate()
            .map(on: nil) { $0.data }
            .decode(Reply.self)
            .mapError(on: nil) { SyncError.translating($0) }
            .async()
    }
}

extension Error {
    fileprivate var meansBusy: Bool { [429, 503].contains((self as? HTTPStatusError)?.statusCode) }
}
