import Foundation
import Pledge

/// A download under way: a hidden file that takes its destination's place when complete, and vanishes otherwise.
///
/// It lies beside the destination because a rename is atomic only within one file system.
final class PartialFile: Sendable {
    private enum State {
        /// No file yet, so that downloads which wait for a connection use no descriptor.
        case waiting
        case writing(FileHandle)
        case ended
    }

    private let destination: URL
    private let location: URL
    private let state: Locked<State> = Locked(.waiting)

    init(destination: URL) throws {
        guard destination.isFileURL else {
            throw CocoaError(.fileWriteUnsupportedScheme, userInfo: [NSURLErrorKey: destination])
        }
        self.destination = destination
        self.location = destination.deletingLastPathComponent().appendingPathComponent(".\(UUID()).partial")
    }

    func append(_ data: Data) throws {
        try withState { try handle(&$0).write(contentsOf: data) }
    }

    /// Puts the file in its destination's place. After an error, call `discard()`.
    func commit() throws {
        try withState { state in
            try handle(&state).close()
            guard rename(location.path, destination.path) == 0 else {
                let cause = POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO)
                throw CocoaError(
                    .fileWriteUnknown, userInfo: [NSFilePathErrorKey: destination.path, NSUnderlyingErrorKey: cause])
            }
            state = .ended
        }
    }

    /// Removes the file, unless it has been committed. Nothing can be written afterwards.
    func discard() {
        state.withLock { state in
            if case .writing(let handle) = state {
                try? handle.close()
                unlink(location.path)
            }
            state = .ended
        }
    }

    private func withState(_ body: (inout State) throws -> Void) throws {
        try state.withLock { state in Result { try body(&state) } }.get()
    }

    private func handle(_ state: inout State) throws -> FileHandle {
        switch state {
        case .writing(let handle): return handle
        case .ended: throw CancellationError()
        case .waiting:
            let handle = try create()
            state = .writing(handle)
            return handle
        }
    }

    private func create() throws -> FileHandle {
        try Data().write(to: location, options: .withoutOverwriting)
        do {
            let handle = try FileHandle(forWritingTo: location)
            // A private file stays private when it is replaced.
            if let permissions = try? FileManager.default.attributesOfItem(atPath: destination.path)[.posixPermissions]
            {
                try? FileManager.default.setAttributes([.posixPermissions: permissions], ofItemAtPath: location.path)
            }
            return handle
        } catch {
            unlink(location.path)
            throw error
        }
    }
}
