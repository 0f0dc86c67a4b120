#if canImport(FoundationNetworking)
    internal import CPledge
    import Foundation

    /// Tells which of a changing set of sockets are ready, at no cost while none is.
    ///
    /// It is an epoll instance behind one dispatch source. A source for each socket would not do: it lets go of its
    /// socket some time after it is cancelled, and libcurl closes the socket at once.
    final class SocketWatch {
        private let descriptor: Int32
        private let source: any DispatchSourceRead

        init(queue: DispatchQueue, whenReady serve: @escaping @Sendable (_ socket: Int32) -> Void) throws {
            let descriptor = pledge_epoll_create()
            guard descriptor >= 0 else {
                throw URLError(.cannotConnectToHost, because: String(cString: strerror(errno)))
            }
            self.descriptor = descriptor
            source = DispatchSource.makeReadSource(fileDescriptor: descriptor, queue: queue)
            source.setEventHandler {
                // The source fires again if more are ready, so the queue's other work gets its turn.
                for _ in 1...16 {
                    let socket = pledge_epoll_next(descriptor)
                    guard socket >= 0 else { return }
                    serve(socket)
                }
            }
            source.setCancelHandler { close(descriptor) }
            source.activate()
        }

        deinit { source.cancel() }

        /// Replaces what `socket` is watched for. Before it is closed, that must be nothing.
        func watch(_ socket: Int32, forReading: Bool, forWriting: Bool) {
            pledge_epoll_watch(descriptor, socket, forReading, forWriting)
        }
    }
#endif
