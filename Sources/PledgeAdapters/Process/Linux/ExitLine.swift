#if os(Linux)
    import Foundation
    import Pledge

    /// The socket pair through which Foundation 6.3.1 hears that a process has exited.
    ///
    /// The process inherits one end, and Foundation waits for that to close. So it misses the exit of a command that
    /// leaves a daemon behind. And when a command closes the end early, as `ssh` does, Foundation waits for that command
    /// and misses the exits of all others. Holding both ends, and hanging up at the real exit, mends both.
    final class ExitLine: Sendable {
        /// A socket's inode, which unlike its descriptor is not given out again.
        private typealias Identity = ino_t

        private let older: Set<Identity> = Set(ExitLine.pairedSockets().keys)
        private let ends: Locked<[FileHandle]> = Locked([])

        /// Call it inside `Process.run()`, having made this object just before. If another thread has made a pair at the
        /// same moment, there is no telling which is which, and the exit is left to Foundation.
        func takeHold() {
            let fresh = Self.pairedSockets().filter { !older.contains($0.key) }
            guard fresh.count == 2 else { return }
            let copies = fresh.values.map {
                FileHandle(fileDescriptor: fcntl($0, F_DUPFD_CLOEXEC, 0), closeOnDealloc: true)
            }
            ends.withLock { $0 = copies }
        }

        @Sendable func hangUp() {
            let held = ends.withLock { ends in
                defer { ends = [] }
                return ends
            }
            for end in held { shutdown(end.fileDescriptor, Int32(SHUT_RDWR)) }
        }

        /// The local sockets that have no name, and that a child would inherit, as Foundation's do.
        ///
        /// A new descriptor gets the lowest free number, so the search ends at a long run of free ones.
        private static func pairedSockets() -> [Identity: Int32] {
            var sockets: [Identity: Int32] = [:]
            var lastOpen: Int32 = 0
            for descriptor in (0 as Int32)... {
                guard descriptor < lastOpen + 64 else { break }
                var address = sockaddr()
                var size = socklen_t(MemoryLayout<sockaddr>.size)
                var status = stat()
                let hasPeer = getpeername(descriptor, &address, &size) == 0
                if hasPeer || errno != EBADF { lastOpen = descriptor }
                guard hasPeer, address.sa_family == AF_UNIX, size == MemoryLayout<sa_family_t>.size,
                    fcntl(descriptor, F_GETFD) == 0,
                    fcntl(descriptor, F_GETFL) & O_NONBLOCK == 0, fstat(descriptor, &status) == 0
                else { continue }
                sockets[status.st_ino] = descriptor
            }
            return sockets
        }
    }
#endif
