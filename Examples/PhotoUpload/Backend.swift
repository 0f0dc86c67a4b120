import Foundation
import LoopbackServer

/// Stands in for a real service, in this process. It reads the uploaded picture, and answers with what it found.
struct Backend {
    private let server: LoopbackServer

    var url: URL { server.url("/photos") }

    init() throws {
        server = try LoopbackServer { request in
            let parts = request.body.split(separator: UInt8(ascii: "\n"), maxSplits: 3)
            guard request.method == "POST", parts.count == 4 else { return HTTPResponse(status: 400) }

            let size = String(decoding: parts[1], as: UTF8.self).split(separator: " ").compactMap { Int($0) }
            let pixels = Array(parts[3])
            guard size.count == 2, pixels.count == size[0] * size[1] else { return HTTPResponse(status: 400) }

            let centre = pixels[size[1] / 2 * size[0] + size[0] / 2]
            return try .json(Receipt(width: size[0], height: size[1], centre: centre), status: 201)
        }
    }
}
