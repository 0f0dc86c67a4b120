#if canImport(FoundationNetworking)
    internal import CPledge
    import Foundation

    /// The types and numbers of the libcurl that FoundationNetworking has loaded and initialized.
    ///
    /// Pledge calls it directly because Foundation 6.3.1 drives it in ways that no delegate can mend. It never stops
    /// watching a socket for writing, so every request that waits on a new connection keeps a core busy. It hides a
    /// redirect until its body has ended, and copies all of that body for each piece. It traps on some valid responses.
    enum Libcurl {
        typealias Handle = OpaquePointer
        typealias Context = UnsafeMutableRawPointer
        typealias DataCallback = @convention(c) (UnsafeMutableRawPointer, Int, Int, Context) -> Int
        typealias TraceCallback = @convention(c) (Handle, Int32, UnsafeRawPointer, Int, Context) -> Int32
        typealias SocketCallback = @convention(c) (Handle?, Int32, Int32, Context, Context?) -> Int32
        typealias TimerCallback = @convention(c) (Handle, Int, Context) -> Int32
        typealias SeekCallback = @convention(c) (Context, Int64, Int32) -> Int32
        typealias ResolverCallback = @convention(c) (Context?, Context?, Context) -> Int32
        typealias NewSocketCallback = @convention(c) (Context, Int32, Int32) -> Int32
        typealias SendingCallback = @convention(c) (Context, Context?, Context?, Int32, Int32) -> Int32

        enum Option: Int32 {
            case verbose = 41
            case noBody = 44
            case upload = 46
            case bufferSize = 98
            case noSignal = 99
            case suppressConnectHeaders = 265
            case writeData = 10_001
            case url = 10_002
            case readData = 10_009
            case errorBuffer = 10_010
            case httpHeader = 10_023
            case headerData = 10_029
            case customRequest = 10_036
            case authorityFile = 10_065
            case debugData = 10_095
            case acceptEncoding = 10_102
            case newSocketData = 10_149
            case seekData = 10_168
            case resolverData = 10_273
            case sendingData = 10_313
            case writeFunction = 20_011
            case readFunction = 20_012
            case headerFunction = 20_079
            case debugFunction = 20_094
            case newSocketFunction = 20_148
            case seekFunction = 20_167
            case resolverFunction = 20_272
            case sendingFunction = 20_312
            case uploadSize = 30_115
        }

        enum MultiOption: Int32 {
            case maxHostConnections = 7
            case socketData = 10_002
            case timerData = 10_005
            case socketFunction = 20_001
            case timerFunction = 20_004
        }

        /// What Foundation sends as `User-Agent`.
        static let userAgent: String = {
            let library = String(cString: pledge_curl_version()).prefix { $0 != " " }.dropFirst("lib".count)
            return "\(ProcessInfo.processInfo.processName) (unknown version) \(library)"
        }()

        /// A callback or a pointer as the value of an option. Sound because each is one word.
        static func word<Pointer>(_ pointer: Pointer) -> Int { unsafeBitCast(pointer, to: Int.self) }

        /// The URL error that is nearest to a `CURLcode`.
        static func errorCode(for result: Int32) -> URLError.Code {
            switch result {
            case 1: .unsupportedURL
            case 3: .badURL
            case 5, 6: .cannotFindHost
            case 7: .cannotConnectToHost
            case 8, 52: .badServerResponse
            // A body, a connection or an HTTP/2 stream broke off, and the request was not sent again.
            case 16, 18, 42, 55, 56, 65, 92: .networkConnectionLost
            case 28: .timedOut
            case 35: .secureConnectionFailed
            case 60: .serverCertificateUntrusted
            // A body that does not decompress is a write error to libcurl.
            case 23, 61: .cannotDecodeContentData
            case 100: .dataLengthExceedsMaximum
            default: .unknown
            }
        }
    }
#endif
