import Dispatch

/// Prints lines from any thread, and remembers them.
final class Transcript: @unchecked Sendable {  // Sound: `printed` is used only on `queue`.
    private let queue = DispatchQueue(label: "Transcript")
    private var printed: [String] = []

    var lines: [String] { queue.sync { printed } }

    func print(_ line: String) {
        queue.sync {
            printed.append(line)
            Swift.print(line)
        }
    }
}
