/// Who may start: whoever is first, by priority and then in order, of those whom the limits of their own keys allow, as soon
/// as the shared limits allow that too.
///
/// Each key has a line. A line is in the heap while its key's meters allow its first waiter, so blocked keys cost nothing,
/// and each event takes O(log *n*) in the number of the others.
@usableFromInline
package struct Admission {
    /// Why a waiter may not start.
    enum Refusal {
        case lineIsFull
        case open(until: Expiry)

        /// The virtual clock that it needed has ended.
        case clockEnded
    }

    /// Something that waits to be let in.
    @usableFromInline
    package class Waiter: LineMember, @unchecked Sendable {  // Sound: its admission's lock guards it.
        fileprivate enum Stage {
            case outside, waiting, admitted
        }

        final let cost: Int

        /// Its turn among all who wait, and later among all who have been let in.
        @exclusivity(unchecked) fileprivate(set) final var number: Int64 = 0

        /// It stays set after the waiter has left, so that no key is released under the lock.
        @exclusivity(unchecked) fileprivate final var line: KeyLine?
        @exclusivity(unchecked) fileprivate(set) final var priority: LinePriority
        @exclusivity(unchecked) fileprivate final var stage: Stage = .outside

        init(priority: LinePriority = .standard, cost: Int = 1) {
            self.priority = priority
            self.cost = cost
        }

        /// Called outside the lock, in order, one at a time.
        func endWait(refusal: Refusal?) {}
    }

    typealias Decision = (waiter: Waiter, refusal: Refusal?)

    private let maxWaiting: Int
    private let sharedMeters: [Meter]
    private let keyRules: [Rule]
    private let unkeyed: KeyLine
    private var keyed: [AnyKey: KeyLine] = [:]
    private var ready: Heap<KeyLine> = Heap()
    private var lastNumber: Int64 = 0

    /// Decisions that have been made and not yet taken.
    private var decisions: Slots<Decision> = Slots()

    var width: Int
    var isPaused: Bool = false
    private(set) var waitingCount: Int = 0
    private(set) var runningCount: Int = 0

    /// How many have been let in, and have neither started nor left.
    private(set) var unstartedCount: Int = 0

    init(rules: [Rule], maxWaiting: Int = .max) {
        self.maxWaiting = maxWaiting
        width = rules.lazy.filter(\.isWidth).map(\.amount).min() ?? .max
        sharedMeters = rules.filter { !$0.isWidth && !$0.isPerKey }.map { $0.makeMeter() }
        keyRules = rules.filter(\.isPerKey)
        unkeyed = KeyLine(key: nil, rules: keyRules)
    }

    var isIdle: Bool { waitingCount == 0 && runningCount == 0 }

    /// Whether `nextDecision()` has one to give.
    var hasDecision: Bool { !decisions.isEmpty || (waitingCount > 0 && admissible != nil) }

    var keyCount: Int { keyed.count }

    /// Those who are in line, in order. This takes O(*n* log *n*).
    var waiters: [Waiter] { allLines.flatMap(\.waiters).sorted { $0.number < $1.number } }

    /// Whether each waiter needs a job to leave, and not only time to pass. Those behind a breaker wait for its trial.
    var waitsOnlyForJobs: Bool {
        let obstacles = allLines.compactMap { obstacle(for: $0.key)?.kind }
        return runningCount >= width || obstacles.allSatisfy { $0 == .places || $0 == .breaker }
    }

    private var allLines: [KeyLine] { [unkeyed] + keyed.values }

    private var hasPlace: Bool { !isPaused && runningCount < width }

    /// The first waiter whom its key allows. A queue without keys has one line, and no need of the heap.
    private var first: Waiter? { keyRules.isEmpty ? unkeyed.first : ready.first?.first }

    private var admissible: Waiter? {
        guard hasPlace, let waiter = first else { return nil }
        return sharedMeters.allSatisfy { $0.allows(waiter) } ? waiter : nil
    }

    /// The rule that the waiters of `key` are waiting for.
    func obstacle(for key: AnyKey?) -> Rule? {
        guard let line = key.map({ keyed[$0] }) ?? unkeyed, let first = line.first else { return nil }
        let meter =
            line.meters.first { !$0.allows(first) } ?? sharedMeters.first { !$0.allows(self.first ?? first) }
        return meter?.rule ?? (runningCount < width ? nil : Rule(kind: .places, amount: width))
    }

    // MARK: Coming

    /// Takes a place with no waiter and returns true, if there is one and nobody is ahead. Only for a width alone.
    mutating func takePlace() -> Bool {
        guard waitingCount == 0, hasPlace, decisions.isEmpty else { return false }
        runningCount += 1
        unstartedCount += 1
        return true
    }

    /// Puts `waiter` in the line of `key`, or says why not.
    mutating func lineUp(_ waiter: Waiter, key: AnyKey? = nil) -> Refusal? {
        if let refusal = Admission.refusal(by: sharedMeters) { return refusal }
        let line = key.map { self.line(of: $0) } ?? unkeyed
        if let refusal = Admission.refusal(by: line.meters) { return refusal }
        line.useCount += 1
        waiter.line = line
        waiter.stage = .waiting
        waitingCount += 1
        append(waiter, to: line)
        // Those who can start do not count as waiting.
        while waitingCount > maxWaiting, let next = admitNext() { decisions.append((next, nil)) }
        return waitingCount > maxWaiting && withdraw(waiter) ? .lineIsFull : nil
    }

    /// Gives the next waiter whose wait is over.
    mutating func nextDecision() -> Decision? {
        decisions.isEmpty ? admitNext().map { ($0, nil) } : decisions.removeFirst()
    }

    private mutating func admitNext() -> Waiter? {
        guard let waiter = admissible, let line = waiter.line else { return nil }
        line.remove(waiter)
        waiter.stage = .admitted
        waiter.number = nextNumber()
        waitingCount -= 1
        runningCount += 1
        unstartedCount += 1
        forEachMeter(of: line) { $0.didAdmit(waiter) }
        review(line)
        return waiter
    }

    // MARK: Running

    mutating func didStart() {
        unstartedCount -= 1
    }

    /// Tells the meters of `waiter` of `event`, and gives what they must do later.
    mutating func tellMeters(of waiter: Waiter, _ event: (Meter) -> [Expiry]) -> [Expiry] {
        guard let line = waiter.line else { return [] }
        let own = line.meters.flatMap(event)
        // One that never comes keeps its key for as long as the queue lives, and must not keep it any longer.
        for expiry in own where !expiry.isEndless { expiry.line = line }
        line.useCount += own.count
        let shared = sharedMeters.flatMap(event)
        if let refusal = Admission.refusal(by: line.meters) { refuse(line.waiters, refusal) }
        if let refusal = Admission.refusal(by: sharedMeters), waitingCount > 0 { refuse(waiters, refusal) }
        review(line)
        return own + shared
    }

    /// Does what `expiry` is for. The caller keeps the result, so that no key is released under the lock.
    mutating func expire(_ expiry: Expiry) -> KeyLine? {
        expiry.action()
        guard let line = expiry.line.take() else { return nil }
        release(line)
        return line
    }

    // MARK: Going

    /// Takes `waiter` out of its line and returns true, if it is there.
    mutating func withdraw(_ waiter: Waiter) -> Bool {
        guard waiter.stage == .waiting, let line = waiter.line else { return false }
        line.remove(waiter)
        waiter.stage = .outside
        waitingCount -= 1
        release(line)
        return true
    }

    /// Takes `waiter` out of its line, or else gives back what it took, if anything.
    mutating func leave(_ waiter: Waiter, hasStarted: Bool) {
        guard !withdraw(waiter), waiter.stage == .admitted, let line = waiter.line else { return }
        waiter.stage = .outside
        freePlace(hasStarted: hasStarted)
        forEachMeter(of: line) { $0.didLeave(waiter, hasStarted: hasStarted) }
        release(line)
    }

    mutating func freePlace(hasStarted: Bool) {
        runningCount -= 1
        if !hasStarted { unstartedCount -= 1 }
    }

    mutating func refuse(_ waiters: [Waiter], _ refusal: Refusal) {
        for waiter in waiters where withdraw(waiter) { decisions.append((waiter, refusal)) }
    }

    // MARK: Lines

    /// Gives a waiter the priority that `change` makes of its own. If that is another, it goes behind those who have it.
    mutating func move(_ waiter: Waiter, to change: (LinePriority) -> LinePriority) {
        let priority = change(waiter.priority)
        guard priority != waiter.priority else { return }
        let line = waiter.stage == .waiting ? waiter.line : nil
        line?.remove(waiter)
        waiter.priority = priority
        if let line { append(waiter, to: line) }
    }

    private mutating func append(_ waiter: Waiter, to line: KeyLine) {
        waiter.number = nextNumber()
        line.append(waiter)
        review(line)
    }

    private mutating func line(of key: AnyKey) -> KeyLine {
        if let line = keyed[key] { return line }
        let line = KeyLine(key: key, rules: keyRules)
        keyed[key] = line
        return line
    }

    /// Puts `line` where it belongs in the heap, or takes it out. Every change to a line or its meters ends with this.
    private mutating func review(_ line: KeyLine) {
        if keyRules.isEmpty { return }
        if let first = line.first, line.meters.allSatisfy({ $0.allows(first) }) {
            ready.update(line)
        } else {
            ready.remove(line)
        }
    }

    private mutating func release(_ line: KeyLine) {
        review(line)
        line.useCount -= 1
        guard line.useCount == 0, let key = line.key else { return }
        keyed[key] = nil
        keyed.shrinkIfSparse()
    }

    private mutating func nextNumber() -> Int64 {
        lastNumber += 1
        return lastNumber
    }

    private func forEachMeter(of line: KeyLine, _ body: (Meter) -> Void) {
        for meter in sharedMeters { body(meter) }
        for meter in line.meters { body(meter) }
    }

    private static func refusal(by meters: [Meter]) -> Refusal? {
        meters.lazy.compactMap(\.refusal).first
    }
}
