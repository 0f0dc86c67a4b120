#if canImport(FoundationNetworking)
    import Foundation

    extension URL {
        /// Nil unless the scheme is `http` or `https`.
        var httpPort: Int? { ["http": 80, "https": 443][scheme?.lowercased() ?? ""].map { port ?? $0 } }

        /// The scheme, host and port in one spelling. Nil unless the scheme is `http` or `https`.
        var httpOrigin: String? { httpPort.map { "\(scheme ?? "")://\(host ?? ""):\($0)".lowercased() } }

        /// True for a host such as `127.1`, which is a name to a check of `host` and an address to libcurl.
        var hasAmbiguousHost: Bool {
            var address = in_addr()
            return host.map { inet_aton($0, &address) == 1 && inet_pton(AF_INET, $0, &address) != 1 } ?? false
        }

        /// Resolves the `Location` of a redirect, and keeps the escapes that it has.
        ///
        /// Given one character that it does not allow, `URL` escapes that whole path or query again, `%` included. So
        /// such characters are escaped first. The host is left to `URL`, since brackets belong there.
        init?(location: String, relativeTo base: URL?) {
            let bytes = Array(location.utf8)
            let start = location.prefixMatch(of: /([A-Za-z][A-Za-z0-9+.-]*:)?\/\/[^\/?#]*/)?.0.utf8.count ?? 0
            let fragmentStart = bytes.firstIndex(of: UInt8(ascii: "#"))
            var escaped = String(decoding: bytes[..<start], as: UTF8.self)
            for index in start..<bytes.count {
                let character = Character(Unicode.Scalar(bytes[index]))
                let digits = bytes[(index + 1)...].prefix(2).filter { Character(Unicode.Scalar($0)).isHexDigit }
                let isPlain = character.isLetter || character.isNumber || "-._~!$&'()*+,;=:@/?".contains(character)
                if (character.isASCII && isPlain) || (character == "%" && digits.count == 2) || index == fragmentStart {
                    escaped.append(character)
                } else {
                    escaped += String(format: "%%%02X", bytes[index])
                }
            }
            guard let url = URL(string: escaped, relativeTo: base) else { return nil }
            self = url.absoluteURL
        }
    }
#endif
