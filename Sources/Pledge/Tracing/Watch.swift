internal import CPledge

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Lists the pending boxes while it is on, and looks through them for stalls.
///
/// A box is listed until it is sealed. Its resolver or its link keeps it that long anyway, so the list keeps nothing alive.
enum Watch {
    struct Entry {
        let box: any Traced
        let serial: UInt64
        let birth: Interval

        /// When the box was first seen waiting for its handler's dispatcher, if it has been at every look since.
        var queuedSince: Interval?
        var isReported: Bool = false
    }

    private struct State {
        var patience: Interval = .forever
        var entries: [ObjectIdentifier: Entry] = [:]
        var lastSerial: UInt64 = 0
        var nextLook: Alarm?
    }

    private static let state: Locked<State> = {
        let patience = patienceFromEnvironment()
        publish(patience)
        return Locked(State(patience: patience))
    }()

    /// False once the watch is known to be off, which spares a link the lock. It is true until `state` has been made.
    @inline(__always) private static var mayBeOn: Bool { pledge_load_acquiring(pledge_watch_flag()) == 0 }

    private static func publish(_ patience: Interval) {
        pledge_store_releasing(pledge_watch_flag(), patience < .forever ? 0 : 1)
    }

    private static func patienceFromEnvironment() -> Interval {
        let setting = ProcessInfo.processInfo.environment["PLEDGE_STALLS"] ?? ""
        let number = setting.split(whereSeparator: \.isWhitespace).joined(separator: " ")
        if let seconds = Double(number), seconds > 0, seconds < Interval.forever.seconds {
            return Interval(seconds: seconds)
        }
        if !number.isEmpty {
            // Not through `conf`, whose handlers may use promises, and so this state.
            PledgeConfiguration.printReport(
                "The watch is off: PLEDGE_STALLS is \"\(setting.onOneLine)\". "
                    + "Set it to a number of seconds above 0, with no unit, such as 5 or 0.5.")
        }
        return .forever
    }

    static func setPatience(_ patience: Interval) {
        // The old state comes out of the lock to be released.
        _ = state.withLock { state in
            let old = state
            if let alarm = state.nextLook.take() { alarm.timekeeper.remove(alarm) }
            state.patience = patience
            if patience >= .forever { state.entries = [:] }
            publish(patience)
            scheduleLook(&state)
            return old
        }
    }

    static var graph: WaitGraph { WaitGraph(state.withLock { Array($0.entries.values) }) }

    // MARK: What the box tells it

    @inline(__always)
    static func add(_ box: any Traced) {
        if mayBeOn { list(box) }
    }

    @inline(__always)
    static func remove(_ box: any Traced) {
        if mayBeOn { unlist(box) }
    }

    @inline(never)
    private static func unlist(_ box: any Traced) {
        state.withLock { $0.entries[ObjectIdentifier(box)] = nil }
    }

    @inline(never)
    private static func list(_ box: any Traced) {
        state.withLock { state in
            guard state.patience < .forever else { return }
            state.lastSerial += 1
            state.entries[ObjectIdentifier(box)] = Entry(box: box, serial: state.lastSerial, birth: .uptime)
            scheduleLook(&state)
        }
    }

    // MARK: Looking

    private static func scheduleLook(_ state: inout State) {
        guard state.nextLook == nil, !state.entries.isEmpty else { return }
        let pause = Interval(seconds: max(state.patience.seconds / 4, 0.01))
        let alarm = Alarm(after: pause, on: SystemTimekeeper.shared) { _ in look() }
        state.nextLook = alarm
        alarm.timekeeper.add(alarm)
    }

    private static func look() {
        let start = SystemTimekeeper.shared.now
        // Stalls are timed by uptime, as nothing can make progress while a device sleeps.
        // The graph is gone by now, so a log handler that blocks keeps no chain alive.
        for trace in newStalls(at: .uptime) { LogEvent.stalled(trace).send(trace) }
        state.withLock { state in
            if state.nextLook.map({ $0.deadline <= start }) == true { state.nextLook = nil }
            scheduleLook(&state)
        }
    }

    private static func newStalls(at now: Interval) -> [PromiseTrace] {
        let graph = graph
        let patience = state.withLock { $0.patience }
        var reportedCauses = Set(graph.nodes.lazy.filter(\.entry.isReported).compactMap(\.snapshot.activity?.cause))
        // The causes of stalls, which are at the tops of their chains.
        let causes = graph.nodes.filter { node in
            let queuedSince = node.snapshot.isQueued ? node.entry.queuedSince ?? now : nil
            if queuedSince != node.entry.queuedSince { update(node.entry.box) { $0.queuedSince = queuedSince } }
            let since = node.awaitsResolver || node.isInRing ? node.entry.birth : queuedSince
            guard let since, now - since >= patience else { return false }
            return node.snapshot.activity?.cause.map { reportedCauses.insert($0).inserted } ?? true
        }
        return graph.paths(to: causes).compactMap { path in
            // A path that is still whole after it has been traced was whole meanwhile.
            let trace = graph.trace(along: path)
            return claim(path) ? trace : nil
        }
    }

    /// Marks the boxes as reported and returns true, unless one has been reported or sealed since the graph was made.
    private static func claim(_ path: [WaitGraph.Node]) -> Bool {
        let keys = path.map { ObjectIdentifier($0.entry.box) }
        guard !path.contains(where: \.entry.box.isSealed) else { return false }
        return state.withLock { state in
            guard keys.allSatisfy({ state.entries[$0]?.isReported == false }) else { return false }
            for key in keys { state.entries[key]?.isReported = true }
            return true
        }
    }

    /// Returns `nil` if the box has been sealed meanwhile.
    @discardableResult
    private static func update<Output>(_ box: any Traced, _ change: (inout Entry) -> Output) -> Output? {
        state.withLock { state in
            state.entries.index(forKey: ObjectIdentifier(box)).map { change(&state.entries.values[$0]) }
        }
    }
}
