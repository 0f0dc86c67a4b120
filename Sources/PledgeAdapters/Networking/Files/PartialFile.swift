import Foundation
import Pledge

/// A download under way: a draft that takes its destination's place when complete, and vanishes otherwise.
final class PartialFile: Sendable {
    private enum State {
        /// No file yet, so that downloads which wait for a connection use no descriptor.
        case waiting
        case writing(Draft, size: Int64)
        case ended
    }

    private let destination: URL
    private let state: Locked<State> = Locked(.waiting)

    init(destination: URL) throws {
        guard destination.isFileURL else {
            throw CocoaError(.fileWriteUnsupportedScheme, at: destination, because: "It is not a file URL")
        }
        self.destination = destination
    }

    func append(_ data: Data) throws {
        try advance { draft, size in
            try draft.file.write(data, at: size)
            return .writing(draft, size: size + Int64(data.count))
        }
    }

    /// Waits for the disk, so that a crash after `commit()` leaves the old file or the whole new one. It holds no lock
    /// meanwhile, for which a cancellation would have to wait.
    func synchronize() throws {
        var file: OpenFile?
        try advance { draft, size in
            file = draft.file
            return .writing(draft, size: size)
        }
        try file?.synchronize()
    }

    /// Puts the file in its destination's place. After an error, call `discard()`.
    func commit() throws {
        try advance { draft, _ in
            try draft.replaceDestination()
            return .ended
        }
    }

    /// Removes the file, unless it has been committed. Nothing can be written afterwards.
    func discard() {
        state.withLock { state in
            if case .writing(let draft, _) = state { draft.remove() }
            state = .ended
        }
    }

    private func advance(_ step: (Draft, _ size: Int64) throws -> State) throws {
        try state.withLock { state in
            Result {
                if case .waiting = state { state = .writing(try Draft(for: Destination(destination)), size: 0) }
                guard case .writing(let draft, let size) = state else { throw CancellationError() }
                state = try step(draft, size)
            }
        }
        .get()
    }
}
