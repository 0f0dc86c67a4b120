#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    extension URLRequest {
        static let defaultTimeout: TimeInterval = 60

        var isHTTP: Bool { url?.scheme == "http" || url?.scheme == "https" }

        /// This request, with a timeout that Foundation heeds and survives.
        ///
        /// Foundation ignores a timeout given to the initializer, and heeds one that has been assigned. The default
        /// is left unassigned, so that the session's timeout applies.
        var withSupportedTimeout: URLRequest {
            guard timeoutInterval != Self.defaultTimeout else { return self }
            var request = self
            request.timeoutInterval = timeoutInterval.supportedTimeout ?? Self.defaultTimeout
            return request
        }

        /// The request that `response` asks for, or nil if it cannot be made.
        func redirected(by response: HTTPURLResponse) -> URLRequest? {
            guard let location = response.value(forHTTPHeaderField: "Location"),
                let target = URL(string: location, relativeTo: url)?.absoluteURL
            else { return nil }
            var next = self
            next.url = target

            let becomesGet =
                response.statusCode == 303 ? httpMethod != "HEAD" : response.statusCode < 303 && httpMethod == "POST"
            if becomesGet {
                next.httpMethod = "GET"
                next.httpBody = nil
                next.removeHeaders("Content-Type", "Content-Length", "Content-Encoding")
            } else if httpBodyStream != nil {
                // The stream has been read, and cannot be sent again.
                return nil
            }
            if (target.scheme, target.host, target.port) != (url?.scheme, url?.host, url?.port) {
                next.removeHeaders("Authorization", "Cookie", "Host")
            }
            return next
        }

        private mutating func removeHeaders(_ names: String...) {
            for name in names { setValue(nil, forHTTPHeaderField: name) }
        }
    }

    extension TimeInterval {
        /// Foundation cuts a timeout down to whole seconds, so that half a second is none, and traps on a huge one.
        /// Nil for zero, a negative number and NaN.
        var supportedTimeout: TimeInterval? {
            self > 0 ? Swift.min(rounded(.up), 1e9) : nil
        }
    }
#endif
