/// Turns the boxes on a way up into frames. Ordinary steps that are waiting for the step before them get none.
struct PendingPath {
    private typealias Frame = PromiseTrace.Frame

    /// How many frames are kept at each end.
    private static var endLength: Int { 12 }

    private var head: [Frame] = []
    private var tail: [Frame] = []
    private var isAbridged: Bool = false

    /// The place of the last frame, which the next does not repeat unless it has more to say.
    private var lastPlace: Origin?

    /// The boxes that wait for something other than the step before them. Every ring has one.
    private var bends: [ObjectIdentifier: any Traced] = [:]

    /// The trace of `start`, which is pending. Where there are several ways up, `choose` picks one.
    static func trace(
        of start: any Traced, choosing choose: ([Snapshot.Source]) -> Snapshot.Source? = { $0.first }
    ) -> PromiseTrace {
        var path = PendingPath()
        var next: (any Traced)? = start
        while let box = next {
            let snapshot = box.snapshot
            next = path.add(box, snapshot, leavingBy: choose(snapshot.sources))
        }
        return PromiseTrace(.pending, frames: path.head + (path.isAbridged ? [.omission] : []) + path.tail)
    }

    /// Adds a box, and returns the next, or `nil` if the path ends here.
    private mutating func add(
        _ box: any Traced, _ snapshot: Snapshot, leavingBy source: Snapshot.Source?
    ) -> (any Traced)? {
        let origin = box.origin
        if isRepeat(box, snapshot) {
            append(Frame("ring", origin.title, at: origin, remark: "again: this is a ring"), at: origin)
            return nil
        }
        if let label = snapshot.label {
            append(.name(label), at: label.origin)
        } else if head.isEmpty {
            append(Frame("chain", "a chain", at: origin), at: origin)
        }
        guard let source else {
            append(PendingPath.ownFrame(at: origin, snapshot), at: origin)
            return nil
        }
        let verb = origin.verb.rawValue
        switch snapshot.wait {
        case .timeout(let left):
            append(Frame(verb, verb, at: origin, remark: "with \(left) left"), at: origin)
        case .join(let count):
            let input = count.map { "input \(source.number) of \($0)" } ?? "job \(source.number)"
            append(Frame(verb, "\(verb), \(input)", at: origin), at: origin)
        case .cleanup:
            append(Frame(verb, "the cleanup of ensureThen", at: origin), at: origin)
        case .adoption(let shortcut):
            pass(origin)
            pass(shortcut)
        case .step where origin.verb == .retry:
            append(Frame(verb, verb, at: origin), at: origin)
        case .step, .resolver, .timer, .never:
            break
        }
        return source.box
    }

    private mutating func isRepeat(_ box: any Traced, _ snapshot: Snapshot) -> Bool {
        if case .step = snapshot.wait { return false }
        return bends.updateValue(box, forKey: ObjectIdentifier(box)) != nil
    }

    private mutating func pass(_ origin: Origin) {
        if origin.verb.continuesChain || lastPlace?.isSamePlace(as: origin) == true { return }
        append(.chain(at: origin), at: origin)
    }

    private mutating func pass(_ shortcut: Shortcut) {
        for (index, stop) in shortcut.stops.enumerated() {
            if shortcut.isAbridged, index == shortcut.stops.count - 1 { append(.omission, at: nil) }
            if let label = stop.label { append(.name(label), at: label.origin) }
            pass(stop.origin)
        }
    }

    /// The frame of a box whose own work or handler has yet to finish.
    private static func ownFrame(at origin: Origin, _ snapshot: Snapshot) -> Frame {
        let verb = origin.verb.rawValue
        switch snapshot.wait {
        case .resolver(let activity):
            let unnamed = "a resolver that has not been called"
            return .step(at: origin, called: activity.name, otherwise: unnamed, remark: activity.remark?())
        case .timer(let left):
            return Frame(verb, "\(verb), with \(left) left", at: origin)
        case .never:
            return Frame("never", "nothing but a cancellation", at: origin)
        case .step, .adoption, .cleanup, .join, .timeout:
            let state = snapshot.isQueued ? "which its queue or actor has not started" : "which is running or about to"
            return Frame("handler", "the handler of \(verb)", at: origin, remark: state)
        }
    }

    private mutating func append(_ frame: Frame, at place: Origin?) {
        lastPlace = place
        guard head.count == PendingPath.endLength else { return head.append(frame) }
        tail.append(frame)
        guard tail.count > PendingPath.endLength else { return }
        tail.removeFirst()
        isAbridged = true
    }
}
