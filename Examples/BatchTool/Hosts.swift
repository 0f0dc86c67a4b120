import Foundation
import LoopbackServer

/// Stands in for four hosts, each a port on loopback. Three answer a text in capitals, and the last is down.
struct Hosts {
    /// What one host has seen.
    actor Log {
        private(set) var requestCount: Int = 0

        func count() -> Int {
            requestCount += 1
            return requestCount
        }
    }

    let logs: [Log] = [Log(), Log(), Log()]
    private let servers: [LoopbackServer]
    private let down: RefusingPort

    /// The first host refuses its tenth request, and asks for `throttle` seconds of rest.
    init(throttle: Int) throws {
        down = try RefusingPort()
        servers = try logs.enumerated().map { host, log in
            try LoopbackServer { request in
                guard await log.count() != 10 || host != 0 else {
                    return HTTPResponse(status: 429, headers: ["Retry-After": "\(throttle)"])
                }
                return .text(String(decoding: request.body, as: UTF8.self).uppercased())
            }
        }
    }

    /// Makes lines as they are read, as a file would give them. Each hundredth is for the host that is down.
    func items(count: Int) -> some Sequence<Item> {
        (1...count).lazy.map { number in
            let url = number.isMultiple(of: 100) ? down.url : servers[number % servers.count].url()
            return Item(number: number, url: url, text: "line \(number)")
        }
    }
}
