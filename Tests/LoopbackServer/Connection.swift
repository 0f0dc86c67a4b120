import Foundation

/// One client's connection: it reads requests on a thread of its own, and answers each from a task.
///
/// The thread goes back to reading while a route is at work, which is how it notices a client that leaves.
final class Connection: Sendable {
    private let socket: Socket
    private let routes: LoopbackServer.Routes
    private let closed: Latch = Latch()
    /// Writes can block, so they stay off the threads that run tasks.
    private let writer: DispatchQueue = DispatchQueue(label: "LoopbackServer.Connection")

    init(socket: Socket, routes: @escaping LoopbackServer.Routes) {
        self.socket = socket
        self.routes = routes
    }

    func serveUntilClosed() {
        var unread = Data()
        while let request = readRequest(from: &unread) {
            Task { await respond(to: request) }
        }
        closed.open()
    }

    func close() { socket.shutDown() }

    private func respond(to request: HTTPRequest) async {
        let response: HTTPResponse
        do {
            response = try await routes(request)
        } catch {
            response = .text("\(error)", status: 500)
        }
        writer.async {
            self.socket.write(request.method == "HEAD" ? response.head : response.head + response.deliveredBody)
            if case .truncated = response.delivery { self.close() }
        }
    }

    /// Nil when the client has closed the connection, or has sent something other than HTTP.
    private func readRequest(from unread: inout Data) -> HTTPRequest? {
        guard let head = read(upTo: "\r\n\r\n", from: &unread),
            var request = HTTPRequest(head: head, connectionClosed: closed),
            let length = Int(request.headers["content-length"] ?? "0"), length >= 0
        else { return nil }
        while unread.count < length {
            guard let more = socket.read() else { return nil }
            unread += more
        }
        request.body = Data(unread.prefix(length))
        unread = Data(unread.dropFirst(length))
        return request
    }

    private func read(upTo delimiter: String, from unread: inout Data) -> String? {
        while true {
            if let found = unread.range(of: Data(delimiter.utf8)) {
                defer { unread = Data(unread[found.upperBound...]) }
                return String(decoding: unread[..<found.lowerBound], as: UTF8.self)
            }
            guard let more = socket.read() else { return nil }
            unread += more
        }
    }
}
