import Foundation

/// A file descriptor, closed on release. `FileHandle` raises exceptions for its errors before iOS 13.4.
final class OpenFile: Sendable {
    let descriptor: Int32
    /// The file that errors name, and whether they speak of reading or of writing it.
    private let subject: (url: URL, isWritten: Bool)

    /// Opens a regular file, or a link to one.
    convenience init(reading url: URL) throws {
        try self.init(url, flags: O_RDONLY, subject: (url, false))
        guard FileStatus(of: url.resolvingSymlinksInPath())?.type == .typeRegular else {
            throw CocoaError(.fileReadUnknown, at: url, because: "It is not a regular file")
        }
    }

    /// Opens `url` to write `destination`, or what will become it.
    convenience init(_ url: URL, for destination: URL, flags: Int32, permissions: mode_t = 0) throws {
        try self.init(url, flags: flags | O_NOFOLLOW, permissions: permissions, subject: (destination, true))
    }

    private init(_ url: URL, flags: Int32, permissions: mode_t = 0, subject: (url: URL, isWritten: Bool)) throws {
        let path = url.path
        // Without `O_NONBLOCK`, opening a named pipe waits for its other end.
        let descriptor = try Self.check(subject) { open(path, flags | O_CLOEXEC | O_NONBLOCK, permissions) }
        self.descriptor = descriptor
        self.subject = subject
    }

    deinit { close(descriptor) }

    /// Makes a system call, again if a signal interrupts it, and throws its error as a `CocoaError`.
    @discardableResult
    func check<Count: SignedInteger>(_ call: () -> Count) throws -> Count {
        try Self.check(subject, call)
    }

    func size() throws -> Int64 {
        Int64(try check { lseek(descriptor, 0, SEEK_END) })
    }

    /// Reads at least one byte. The file must reach beyond `offset`.
    func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64) throws -> Int {
        let count = try check { pread(descriptor, buffer.baseAddress, buffer.count, off_t(offset)) }
        guard count > 0 else { throw CocoaError(changed: subject.url) }
        return count
    }

    /// Reads `range` a mebibyte at a time, and passes each piece to `body` with its offset.
    func forEachPiece(in range: Range<Int64>, _ body: (Data, Int64) throws -> Void) throws {
        var offset = range.lowerBound
        while offset < range.upperBound {
            var piece = Data(count: Int(min(range.upperBound - offset, 1 << 20)))
            let count = try piece.withUnsafeMutableBytes { try read(into: $0, at: offset) }
            try body(piece.prefix(count), offset)
            offset += Int64(count)
        }
    }

    func write(_ data: Data, at offset: Int64) throws {
        try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var done = 0
            while let start = bytes.baseAddress, done < bytes.count {
                done += try check { pwrite(descriptor, start + done, bytes.count - done, off_t(offset + Int64(done))) }
            }
        }
    }

    /// Waits until the system has handed what was written to the disk, if the file system can tell.
    func synchronize() throws {
        try check { fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : -1 }
    }

    private static func check<Count: SignedInteger>(_ subject: (url: URL, isWritten: Bool), _ call: () -> Count) throws
        -> Count
    {
        while true {
            let result = call()
            if result >= 0 { return result }
            let number = errno
            if number != EINTR { throw CocoaError(errno: number, at: subject.url, isWritten: subject.isWritten) }
        }
    }
}
