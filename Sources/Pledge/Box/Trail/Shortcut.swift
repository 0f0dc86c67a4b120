/// The name that `named` gave a box, and the place of that call.
final class Label: Sendable {
    let name: String
    let origin: Origin

    init(_ name: String, at origin: Origin) {
        self.name = name
        self.origin = origin
    }
}

/// What traces remember of the boxes that an adoption has dropped, the outermost first.
struct Shortcut {
    struct Stop {
        let origin: Origin
        let label: Label?

        /// What to remember of `box` once it is dropped, unless its neighbours say it all.
        init?(_ box: AnyBox, between outer: AnyBox, and inner: AnyBox) {
            origin = box.origin
            label = box.label
            let isRepeat = origin.isSamePlace(as: outer.origin) || origin.isSamePlace(as: inner.origin)
            if label == nil, isRepeat || origin.verb.continuesChain { return nil }
        }
    }

    private static var limit: Int { 8 }

    private(set) var stops: [Stop] = []

    /// Whether stops before the last have been left out.
    private(set) var isAbridged: Bool = false

    /// This shortcut, then one more box, then `inner`.
    func continued(through stop: Stop?, by inner: Shortcut) -> Shortcut {
        var whole = self
        if let stop { whole.append(stop) }
        for stop in inner.stops { whole.append(stop) }
        if inner.isAbridged { whole.isAbridged = true }
        return whole
    }

    private mutating func append(_ stop: Stop) {
        // The rounds of a poll have one place, and are added once.
        if stops.contains(where: { $0.origin.isSamePlace(as: stop.origin) && $0.label?.name == stop.label?.name }) {
            return
        }
        if stops.count == Shortcut.limit {
            stops.removeLast()
            isAbridged = true
        }
        stops.append(stop)
    }
}
