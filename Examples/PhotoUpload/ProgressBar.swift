import Foundation
import PledgeAdapters

/// Redraws one line on a terminal, and prints a line for each step anywhere else.
@MainActor
final class ProgressBar {
    private static let width = 20

    private let isTerminal = isatty(STDOUT_FILENO) == 1
    private var filled = -1

    var isFull: Bool { filled == Self.width }

    func show(_ progress: TransferProgress) {
        let filled = Int((progress.fractionCompleted ?? 0) * Double(Self.width))
        guard filled != self.filled else { return }
        self.filled = filled

        let bar = String(repeating: "#", count: filled) + String(repeating: ".", count: Self.width - filled)
        print("[\(bar)] \(progress.completedBytes / 1_000) kB", terminator: isTerminal && !isFull ? "\r" : "\n")
        fflush(nil)
    }
}
