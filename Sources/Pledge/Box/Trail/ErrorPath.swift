/// The way that an error has come: where it began, and each chain that it has entered since.
///
/// A path never changes. A longer one points back to it, so each branch of a chain has its own.
final class ErrorPath: Sendable {
    enum Stop {
        /// The error began here. The text says what failed, if the verb does not.
        case source(String?)
        case chain
        case name(Label)
    }

    /// The most stops that a path keeps. Beyond it, each new stop takes the place of the last.
    private static var limit: Int { 24 }

    let stop: Stop
    let origin: Origin
    private let previous: ErrorPath?
    let length: Int

    /// Whether stops between `previous` and this one are left out.
    let followsGap: Bool

    private init(_ stop: Stop, at origin: Origin, after previous: ErrorPath?, followsGap: Bool) {
        self.stop = stop
        self.origin = origin
        self.previous = previous
        self.followsGap = followsGap
        length = (previous?.length ?? 0) + 1
    }

    convenience init(from origin: Origin, culprit: String?) {
        self.init(.source(culprit), at: origin, after: nil, followsGap: false)
    }

    /// This path, continued into the chain at `origin`.
    func entering(_ origin: Origin, acrossGap: Bool = false) -> ErrorPath {
        if !acrossGap, origin.verb.continuesChain || origin.isSamePlace(as: self.origin) { return self }
        return adding(.chain, at: origin, followsGap: acrossGap)
    }

    /// This path, continued through the boxes that an adoption has dropped.
    func crossing(_ shortcut: Shortcut) -> ErrorPath {
        var path = self
        for (index, stop) in shortcut.stops.reversed().enumerated() {
            path = path.entering(stop.origin, acrossGap: shortcut.isAbridged && index == 1)
            if let label = stop.label { path = path.named(label) }
        }
        return path
    }

    func named(_ label: Label) -> ErrorPath {
        // The name stands for a chain that was entered at the same place.
        guard case .chain = stop, origin.isSamePlace(as: label.origin) else {
            return adding(.name(label), at: label.origin, followsGap: false)
        }
        return ErrorPath(.name(label), at: origin, after: previous, followsGap: followsGap)
    }

    private func adding(_ stop: Stop, at origin: Origin, followsGap: Bool) -> ErrorPath {
        let isFull = length == ErrorPath.limit
        return ErrorPath(stop, at: origin, after: isFull ? previous : self, followsGap: followsGap || isFull)
    }

    /// The path to each stop, from the first on.
    var stops: [ErrorPath] { sequence(first: self, next: \.previous).reversed() }
}
