#if canImport(FoundationNetworking)
    internal import CPledge
    import Foundation
    import FoundationNetworking

    /// One HTTP request and its response: an easy handle of libcurl. It is used only on its pool's queue.
    final class CurlExchange: Exchange {
        let easy: Libcurl.Handle
        private let pool: CurlPool
        let load: CompanionLoad
        let origin: String?
        private let url: URL
        private var body: RequestBody?
        private var fieldList: Libcurl.Handle?
        private let errorText: UnsafeMutablePointer<CChar>
        private var head: ResponseHead = ResponseHead()
        private var gzipEnd: GzipEnd?
        /// Why a callback has told libcurl to stop.
        private var failure: (any Error)?
        private let isIdempotent: Bool
        private var delivery: Delivery = .unsent
        /// Whether it is past waiting for a connection.
        private(set) var hasBegun: Bool = false

        /// What the server may have done with a request that has got no answer.
        private enum Delivery {
            case unsent
            /// Sent over HTTP/2, with no error since. A stream that ends so is one that the server has refused unread.
            case refusable
            case mayBeRead
        }

        /// libcurl repeats any request that gets no answer on a connection that it has reused, but a server must not see a
        /// POST twice (RFC 9110, 9.2.2).
        private var maySend: Bool { isIdempotent || delivery != .mayBeRead }

        /// Starts the exchange.
        init(_ request: URLRequest, uploading upload: Upload?, in pool: CurlPool, for load: CompanionLoad) throws {
            // libcurl would take the path of `http:///path` for a host.
            guard let url = request.url, url.host?.isEmpty == false else {
                throw URLError(.badURL, because: "An HTTP URL must have a host")
            }
            guard !url.hasAmbiguousHost else {
                throw URLError(.badURL, because: "An IPv4 address must be written as four decimal numbers")
            }
            isIdempotent = ["GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"].contains(request.httpMethod ?? "GET")
            body = try RequestBody(of: request, uploading: upload)
            guard let easy = pledge_curl_easy_init() else { throw URLError(.unknown, because: "libcurl cannot start") }
            self.easy = easy
            self.pool = pool
            self.load = load
            self.url = url
            origin = url.httpOrigin
            // The size is libcurl's `CURL_ERROR_SIZE`.
            errorText = .allocate(capacity: 256)
            errorText.initialize(to: 0)
            configure(for: request)
            setDataCallbacks()
            setConnectionCallbacks()
            try pool.add(self)
        }

        deinit {
            // Cleaning up would trace to this object.
            set(.verbose, 0)
            pledge_curl_easy_cleanup(easy)
            pledge_curl_slist_free_all(fieldList)
            errorText.deallocate()
        }

        func stop() { pool.remove(self) }

        func didEnd(result: Int32) {
            if let failure { return load.exchangeDidEnd(error: failure) }
            guard result == 0 else {
                let reason = String(
                    cString: errorText.pointee == 0 ? pledge_curl_easy_strerror(result) : UnsafePointer(errorText))
                return load.exchangeDidEnd(error: error(Libcurl.errorCode(for: result), because: reason))
            }
            let isWhole = head.isComplete && gzipEnd?.isWhole != false
            load.exchangeDidEnd(error: isWhole ? nil : error(.networkConnectionLost, because: "The response broke off"))
        }

        private func error(_ code: URLError.Code, because reason: String) -> URLError {
            URLError(code, userInfo: [NSLocalizedDescriptionKey: reason, NSURLErrorFailingURLErrorKey: url])
        }

        private func configure(for request: URLRequest) {
            let method = request.httpMethod ?? "GET"
            set(.url, text: url.absoluteString)
            set(.customRequest, text: method)
            if method == "HEAD" {
                set(.noBody, 1)
            } else if let body {
                set(.upload, 1)
                pledge_curl_easy_set_size(easy, Libcurl.Option.uploadSize.rawValue, body.size ?? -1)
            }
            for line in fieldLines(of: request) { fieldList = pledge_curl_slist_append(fieldList, line) }
            set(.httpHeader, Libcurl.word(fieldList))
            // No name means every encoding that libcurl can undo. A request's own field replaces the list.
            set(.acceptEncoding, text: "")
            set(.errorBuffer, Libcurl.word(errorText))
            set(.bufferSize, 65_536)
            set(.noSignal, 1)
            if let file = load.authorityFile { set(.authorityFile, text: file) }
            set(.suppressConnectHeaders, 1)
        }

        /// The request's fields and those that Foundation would add. To libcurl `Name;` is an empty field, and `Name:`
        /// omits one of its own.
        private func fieldLines(of request: URLRequest) -> [String] {
            let usual: [String: String?] = [
                "User-Agent": Libcurl.userAgent, "Accept-Language": Self.language, "Content-Type": body?.usualType,
                "Expect": "",
            ]
            let added = usual.compactMapValues { $0 }.filter { request.value(forHTTPHeaderField: $0.key) == nil }
            return (request.allHTTPHeaderFields ?? [:]).map { $1.isEmpty ? "\($0);" : "\($0): \($1)" }
                + added.map { "\($0): \($1)" }
        }

        private static let language: String? = Locale.current.language.languageCode?.identifier

        private func setDataCallbacks() {
            let readHead: Libcurl.DataCallback = { bytes, _, count, context in
                CurlExchange.at(context).attempt(failing: 0) {
                    try $0.didReceive(line: Data(bytes: bytes, count: count))
                    return count
                }
            }
            let readBody: Libcurl.DataCallback = { bytes, _, count, context in
                CurlExchange.at(context).attempt(failing: 0) {
                    $0.gzipEnd?.didDecode(count: count)
                    try $0.load.didReceive(Data(bytes: bytes, count: count))
                    return count
                }
            }
            let fill: Libcurl.DataCallback = { bytes, size, count, context in
                let abort = 0x1000_0000
                return CurlExchange.at(context).attempt(failing: abort) {
                    let count = try $0.body?.read(into: .init(start: bytes, count: size * count)) ?? 0
                    if count > 0 { $0.load.didSend(count: count) }
                    return count
                }
            }
            // The trace is the only place where libcurl shows the request's head, or a body before it is decompressed.
            let trace: Libcurl.TraceCallback = { _, kind, bytes, count, context in
                let (remark, outgoingHead, incomingBody): (Int32, Int32, Int32) = (0, 2, 3)
                let piece = UnsafeRawBufferPointer(start: bytes, count: count)
                if kind == remark { CurlExchange.at(context).noteError() }
                if kind == outgoingHead { CurlExchange.at(context).didSend(head: piece) }
                if kind == incomingBody { CurlExchange.at(context).gzipEnd?.didReceive(piece) }
                return 0
            }
            set(.headerFunction, Libcurl.word(readHead))
            set(.writeFunction, Libcurl.word(readBody))
            set(.readFunction, Libcurl.word(fill))
            set(.debugFunction, Libcurl.word(trace))
            for option in [Libcurl.Option.headerData, .writeData, .readData, .debugData] {
                set(option, Libcurl.word(Unmanaged.passUnretained(self)))
            }
            set(.verbose, 1)
        }

        /// The first two end the wait for a connection. The others decide whether the request is sent again.
        private func setConnectionCallbacks() {
            let willResolve: Libcurl.ResolverCallback = { _, _, context in
                CurlExchange.at(context).begin()
                return 0
            }
            let willConnect: Libcurl.NewSocketCallback = { context, _, _ in
                CurlExchange.at(context).begin()
                return 0
            }
            let rewind: Libcurl.SeekCallback = { context, offset, _ in
                offset == 0 && CurlExchange.at(context).rewind() ? 0 : 1
            }
            let willSend: Libcurl.SendingCallback = { context, _, _, _, _ in CurlExchange.at(context).willSend() ? 0 : 1
            }
            set(.resolverFunction, Libcurl.word(willResolve))
            set(.newSocketFunction, Libcurl.word(willConnect))
            set(.seekFunction, Libcurl.word(rewind))
            set(.sendingFunction, Libcurl.word(willSend))
            for option in [Libcurl.Option.resolverData, .newSocketData, .seekData, .sendingData] {
                set(option, Libcurl.word(Unmanaged.passUnretained(self)))
            }
        }

        private func rewind() -> Bool {
            load.didRewind()
            return maySend && body?.rewind() != false
        }

        private func willSend() -> Bool {
            guard maySend else {
                failure = error(.networkConnectionLost, because: "The connection was lost after the request was sent")
                return false
            }
            delivery = .unsent
            return true
        }

        private func begin() {
            hasBegun = true
            load.noteActivity()
        }

        /// A long head comes in pieces, and the first begins with the request line. A `CONNECT` is for a proxy.
        private func didSend(head: UnsafeRawBufferPointer) {
            begin()
            guard delivery == .unsent, !head.starts(with: "CONNECT ".utf8) else { return }
            let line = head.prefix { $0 != UInt8(ascii: "\r") }
            delivery = line.suffix(6).elementsEqual("HTTP/2".utf8) ? .refusable : .mayBeRead
        }

        /// libcurl traces each error, and may clear its text when it connects again.
        private func noteError() {
            if delivery == .refusable, errorText.pointee != 0 { delivery = .mayBeRead }
        }

        /// Sound because every context is the exchange that owns the easy handle.
        private static func at(_ context: Libcurl.Context) -> CurlExchange {
            Unmanaged<CurlExchange>.fromOpaque(context).takeUnretainedValue()
        }

        private func attempt(failing refusal: Int, _ step: (CurlExchange) throws -> Int) -> Int {
            do {
                return try step(self)
            } catch {
                failure = failure ?? error
                return refusal
            }
        }

        private func didReceive(line: Data) throws {
            guard let response = try head.read(line, from: url) else { return }
            load.cookies?.store(head.values(of: "Set-Cookie"), from: url)
            if load.transfer.expectsBody(of: response) { gzipEnd = GzipEnd(of: response, version: head.version) }
            try load.didReceive(response)
        }

        private func set(_ option: Libcurl.Option, _ value: Int) {
            pledge_curl_easy_set(easy, option.rawValue, value)
        }

        /// libcurl copies the text.
        private func set(_ option: Libcurl.Option, text: String) {
            text.withCString { set(option, Libcurl.word($0)) }
        }
    }
#endif
