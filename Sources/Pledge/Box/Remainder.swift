/// A box that is fulfilled when some cancelled work has stopped.
///
/// A join is sealed on time, while its losers may still be stopping. So it leaves a remainder, which travels down the
/// chain with the outcome. A box has *ended* when it is sealed and so is its remainder, and that is what limits wait for.
///
/// A new remainder is *open*, so that parts can be added, until `close()`.
package final class Remainder: AnyBox, @unchecked Sendable {  // Sound: the lock guards the variables.
    /// Waits for one box to end. It has no claim: the box is stopping anyway.
    private final class Part: Link, @unchecked Sendable {  // Sound: the whole's lock guards the variable.
        private let whole: Remainder

        /// Until then the part is not among its source's links, and must not be detached.
        var hasLinedUp: Bool = false

        init(_ source: AnyBox, of whole: Remainder) {
            self.whole = whole
            super.init(source: source, claims: false, holds: false, keepsOrder: false)
        }

        override var awaiter: AnyBox? { whole }

        override func fire() -> Delivery {
            // The next part is listed before this one goes, so that a search finds the work by one or the other.
            let delivery = whole.attachPart(to: source.remainder)
            whole.forget(self)
            if let next = source.remainder { whole.leaveRings(ifAbove: next) }
            return delivery
        }
    }

    /// The parts that have not ended, and one for each `close()` that is owed.
    private var count: Int = 1

    /// The parts that are waiting, by which a search goes up.
    private var parts: [ObjectIdentifier: Part] = [:]

    package init() {
        super.init(origin: Origin(file: #fileID, line: #line))
    }

    /// Keeps the remainder open until one more `close()`, and returns false if it is too late for that.
    package func reopen() -> Bool {
        locked {
            if count > 0 { count += 1 }
            return count > 0
        }
    }

    package func close() {
        Drain.run(from: countDown())
    }

    /// Has the remainder wait until `box` has ended, unless the remainder is over already.
    package func add(_ box: AnyBox) {
        addPart(for: box)
        if let source = box.isSealed ? box.remainder : box { leaveRings(ifAbove: source) }
    }

    private func addPart(for box: AnyBox) {
        guard !box.hasEnded, reopen() else { return }
        Drain.run(from: attachPart(to: box.isSealed ? box.remainder : box))
    }

    override func waits(limit: Int) -> [Link?] {
        locked { Array(parts.values.prefix(limit)) }
    }

    /// Has one of the counted parts wait for `box`, or counts it off if there is nothing to wait for.
    private func attachPart(to box: AnyBox?) -> Delivery {
        guard let box else { return countDown() }
        let part = Part(box, of: self)
        locked { parts[ObjectIdentifier(part)] = part }
        guard part.lineUp() else { return part.fire() }
        locked { part.hasLinedUp = true }
        return nil
    }

    /// The caller holds `part`, so this is not its last release.
    private func forget(_ part: Part) {
        locked { parts[ObjectIdentifier(part)] = nil }
    }

    /// Stops waiting for each box that waits for this remainder, and waits for the other work behind that box instead.
    ///
    /// That happens when a ring is cancelled: a loser inherits the remainder that waits for it, or waits for a resource's
    /// release, which waits for that loser. Whoever adds a link that may close such a ring calls this afterwards, so of two
    /// threads that close one at once, one sees it.
    package func leaveRings() {
        while isInRing(of: \.waitsForAllSources) {
            let waiters = allWaiters
            let linedUp = locked { parts.values.filter(\.hasLinedUp) }
            let inRing = linedUp.filter { waiters[ObjectIdentifier($0.source)] != nil }
            let detached = inRing.filter { $0.source.detach($0) }
            // Otherwise another thread is adding or replacing them, and searches afterwards.
            guard !detached.isEmpty else { return }
            for part in detached {
                for work in otherWork(behind: part.source, past: waiters) { addPart(for: work) }
                forget(part)
                close()
            }
        }
    }

    /// Looks only at the source of one new part, so that a remainder's other parts are not searched again for each.
    private func leaveRings(ifAbove source: AnyBox) {
        if hasLinks, isAbove(source, through: \.waitsForAllSources) { leaveRings() }
    }

    /// The pending boxes that `start` waits for, directly or through `waiters`, and that are not among those.
    private func otherWork(behind start: AnyBox, past waiters: [ObjectIdentifier: AnyBox]) -> [AnyBox] {
        var work: [AnyBox] = []
        _ = search(from: start, budget: .max) { box in
            if box === self { return [] }
            if box.isSealed { return [box.remainder] }
            if waiters[ObjectIdentifier(box)] != nil { return box.waits(limit: .max).map { $0?.source } }
            work.append(box)
            return []
        }
        return work
    }

    private func countDown() -> Delivery {
        let isLast = locked {
            count -= 1
            return count == 0
        }
        return isLast ? fulfill {} : nil
    }
}

extension AnyBox {
    /// Keeps this pending box from ending before `other` has.
    @inline(never)
    package final func outlast(_ other: AnyBox) {
        if let remainder = other as? Remainder, offerRemainder(remainder) { return }
        // One exchange puts the new remainder in, so a seal on another thread finds either the old one or both.
        let merged = Remainder()
        if let old = exchangeRemainder(for: merged) { merged.add(old) }
        merged.add(other)
        merged.close()
    }

    /// Adds the remainder of `source`, if any, to the box's own.
    @inline(__always)
    final func inheritRemainder(of source: AnyBox) {
        if let remainder = source.remainder { outlast(remainder) }
    }
}
