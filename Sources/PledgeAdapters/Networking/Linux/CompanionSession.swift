#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking
    import Pledge

    /// One request and its response, which reports to a `CompanionLoad`.
    protocol Exchange {
        /// Ends it if it is still running. The load hears nothing more.
        func stop()
    }

    /// What runs the requests of a caller's session on Linux. There is one for each, so that connections are reused.
    ///
    /// Sound as `Sendable` because its variables are used only on `queue`.
    final class CompanionSession: @unchecked Sendable {
        private struct Entry {
            weak var owner: URLSession?
            let companion: CompanionSession
        }

        private static let entries: Locked<[ObjectIdentifier: Entry]> = Locked([:])
        private static let foundationsProtocols: Set<ObjectIdentifier> = Set(
            (URLSessionConfiguration.ephemeral.protocolClasses ?? []).map { ObjectIdentifier($0) })

        /// Where loads run. A body is written to disk here, so a slow disk slows its transfer and memory does not fill.
        let queue: DispatchQueue = DispatchQueue(label: "Pledge.URLSession")
        /// Where promises are settled, so that a handler which runs at once holds up no transfer.
        let settlingQueue: DispatchQueue = DispatchQueue(label: "Pledge.URLSession.settling")
        let configuration: URLSessionConfiguration
        private var pool: CurlPool?
        private lazy var protocols: ProtocolSession = ProtocolSession(copying: configuration, queue: queue)

        static func of(_ owner: URLSession) -> CompanionSession {
            let key = ObjectIdentifier(owner)
            if let entry = entries.withLock({ $0[key] }), entry.owner != nil { return entry.companion }

            let fresh = Entry(owner: owner, companion: CompanionSession(owner.configuration))
            // The old table is handed out so that the companions of departed sessions are released outside the lock.
            let (companion, _) = entries.withLock { entries in
                let old = entries
                entries = old.filter { $0.value.owner != nil }.merging([key: fresh]) { existing, _ in existing }
                return (entries[key, default: fresh].companion, old)
            }
            return companion
        }

        private init(_ configuration: URLSessionConfiguration) { self.configuration = configuration }

        /// Call it on `queue`.
        func start(_ request: URLRequest, uploading upload: Upload?, for load: CompanionLoad) throws -> any Exchange {
            guard request.url?.httpOrigin != nil, !hasCustomProtocol(for: request) else {
                load.noteActivity()
                return try protocols.start(request, uploading: upload, for: load)
            }
            let pool =
                try pool ?? CurlPool(queue: queue, connectionsPerHost: configuration.httpMaximumConnectionsPerHost)
            self.pool = pool
            return try CurlExchange(request, uploading: upload, in: pool, for: load)
        }

        private func hasCustomProtocol(for request: URLRequest) -> Bool {
            let first: AnyClass? = configuration.protocolClasses?.first {
                ($0 as? URLProtocol.Type)?.canInit(with: request) == true
            }
            return first.map { !Self.foundationsProtocols.contains(ObjectIdentifier($0)) } ?? false
        }
    }

    extension TimeInterval {
        static let defaultTimeout: TimeInterval = 60
        static let week: TimeInterval = 604_800

        /// A span that a timer can take. Zero, a negative number and NaN give `usual`.
        func usable(or usual: TimeInterval = .defaultTimeout) -> TimeInterval {
            self > 0 ? Swift.min(self, 1e9) : usual
        }
    }
#endif
