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

    /// The drafts that wait for the disk, and how many they are.
    private static let syncs: DispatchGroup = DispatchGroup()
    private static let backlog: Locked<Int> = Locked(0)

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

    /// Each draft has a descriptor, so a network that is faster than the disk must not add to them without end.
    static func waitIfTheDiskIsBehind() {
        if backlog.withLock({ $0 >= 16 }) { syncs.wait() }
    }

    /// Writes the draft to disk, so that a crash after `commit()` leaves the old file or the whole new one. That can take
    /// seconds, for which neither other requests nor a cancellation wait.
    func synchronize(then proceed: @escaping @Sendable (Result<Void, any Error>) -> Void) {
        Self.syncs.enter()
        Self.backlog.withLock { $0 += 1 }
        DispatchQueue.global().async {
            let result = Result { try self.openFile()?.synchronize() ?? () }
            Self.backlog.withLock { $0 -= 1 }
            Self.syncs.leave()
            proceed(result)
        }
    }

    private func openFile() throws -> OpenFile? {
        var file: OpenFile?
        try advance { draft, size in
            file = draft.file
            return .writing(draft, size: size)
        }
        return file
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
