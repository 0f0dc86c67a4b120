import Foundation
import PledgeAdapters

/// A screen's model. Its chains end when it is released, because the scope goes with it.
@MainActor
final class GalleryModel {
    private(set) var files: [URL] = []
    private(set) var failure: (any Error)?
    private let scope = CancellationScope()

    /// The handlers hold the model weakly, so a chain that is under way does not keep the screen open.
    func load(from client: APIClient, into folder: URL) {
        client.photos()
            .then { client.download($0, to: folder) }
            .done { [weak self] in self?.files = $0 }
            .catch { [weak self] in self?.failure = $0 }
            .cancelled(with: scope)
    }
}
