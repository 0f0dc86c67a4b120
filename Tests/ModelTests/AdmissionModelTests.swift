import TestSupport
import Testing

@testable import Pledge

/// The machine alone, under random lists of limits. It must let in exactly whom the reference does, so no limit is exceeded,
/// and no job waits while every limit allows it unless one ahead of it waits for cost.
@Suite(.strict) struct AdmissionModelTests {
    @Test func admissionLetsInWhomTheReferenceDoes() throws {
        var seen: Set<String> = []
        for seed in UInt64(0)..<200 {
            var trial = AdmissionTrial(seed: seed)
            for step in 0..<200 { try trial.play(step) }
            try trial.end()
            seen.formUnion(trial.seen)
        }
        #expect(
            seen == [
                "full", "open", "refused in line", "forgotten", "places", "starts", "cost", "retryAfter", "breaker",
            ])
    }
}

private struct AdmissionTrial {
    typealias Job = AdmissionReference.Job

    let seed: UInt64
    let maxWaiting: Int
    let clock = ManualClock()
    var random: SeededGenerator
    var machine: Pledge.Admission
    var reference: AdmissionReference
    var expiries: [Pledge.Admission.Expiry] = []

    /// What has happened at least once, to show that the seeds reach it.
    var seen: Set<String> = []

    init(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        let kinds: [Pledge.Admission.Rule.Kind] = [.places, .starts, .cost, .retryAfter, .breaker]
        let rules = (0..<1 + random.below(4)).map { _ in
            let kind = kinds[random.below(5)]
            return Pledge.Admission.Rule(
                kind: kind, amount: (kind == .cost ? 4 : 1) + random.below(3),
                span: Interval(seconds: Double(1 + random.below(4))), isPerKey: random.below(2) == 0)
        }
        self.seed = seed
        maxWaiting = random.below(3) == 0 ? random.below(4) : .max
        machine = Pledge.Admission(rules: rules, maxWaiting: maxWaiting)
        reference = AdmissionReference(rules: rules, width: rules.filter(\.isWidth).map(\.amount).min() ?? .max)
        self.random = random
    }

    mutating func play(_ step: Int) throws {
        let (running, waiting) = (
            reference.running.randomElement(using: &random), reference.line.randomElement(using: &random)
        )
        switch (random.below(16), running, waiting) {
        case (0...3, _, _): try arrive(step)
        case (4...10, let job?, _): advance(job, step)
        case (11, _, let job?):
            #expect([machine.withdraw(job.waiter), machine.withdraw(job.waiter)] == [true, false], "seed \(seed)")
            machine.leave(job.waiter, hasStarted: false)
            reference.line.removeAll { $0 === job }
        case (12, _, let job?):
            let priority = LinePriority(random.below(3))
            machine.move(job.waiter) { _ in priority }
            if priority != job.priority { reference.line = reference.line.filter { $0 !== job } + [job] }
            job.priority = priority
        case (13, _, _):
            (reference.isPaused, reference.width) = (random.below(5) == 0, 1 + random.below(6))
            (machine.isPaused, machine.width) = (reference.isPaused, reference.width)
        case (14...15, _, _): tick()
        default: break
        }
        try decide(step)
        forgetUnusedKeys(step)
    }

    /// Everything comes back in the end, and no key is left.
    mutating func end() throws {
        for job in reference.line + reference.running { machine.leave(job.waiter, hasStarted: job.startTime != nil) }
        while !expiries.isEmpty { tick() }
        try #require(machine.isIdle && machine.keyCount == 0 && machine.unstartedCount == 0, "seed \(seed)")
    }

    private mutating func arrive(_ step: Int) throws {
        let key = reference.rules.contains(where: \.isPerKey) ? [nil, 0, 1, 2][random.below(4)] : nil
        let job = Job(key: key, cost: random.below(5), priority: LinePriority(random.below(3)))
        let isOpen = reference.isRefused(key: key)
        if !isOpen { reference.line.append(job) }
        let expected = isOpen ? "open" : reference.line.count > maxWaiting && reference.next == nil ? "full" : nil
        if expected == "full" { reference.line.removeLast() }
        let refusal = machine.lineUp(job.waiter, key: key.map { AnyKey($0) })
        try #require(
            refusal.map { if case .open = $0 { "open" } else { "full" } } == expected, "seed \(seed), step \(step)")
        if let expected { seen.insert(expected) }
    }

    /// Takes a job that has been let in one step further.
    private mutating func advance(_ job: Job, _ step: Int) {
        if job.hasSettled || (job.startTime == nil && random.below(8) == 0) {
            machine.leave(job.waiter, hasStarted: job.hasSettled)
            job.hasLeft = true
        } else if job.startTime == nil {
            machine.didStart()
            expiries += machine.tellMeters(of: job.waiter) { [clock] in $0.didStart(job.waiter, on: clock) }
            job.startTime = reference.now
        } else {
            let result = (AdmissionReference.Result.allCases + [.failure, .failure, .failure])[random.below(8)]
            let retryAfter = result == .throttled ? random.below(6) : nil
            let error = ServerError(isRetriable: result != .fatal, retryAfter: retryAfter.map(Double.init))
            let feedback = Pledge.Admission.Feedback(
                error: result == .success ? nil : error, isCancelled: result == .cancelled)
            expiries += machine.tellMeters(of: job.waiter) { [clock] in
                $0.didSettle(job.waiter, with: feedback, on: clock)
            }
            job.hasSettled = true
            reference.settlings.append((job, result, retryAfter ?? 0, reference.now, step))
        }
    }

    private mutating func tick() {
        clock.add(Alarm(after: Interval(seconds: 1), on: clock) { _ in })
        clock.fireNext()
        reference.now += 1
        for expiry in expiries where expiry.time <= clock.now { _ = machine.expire(expiry) }
        expiries.removeAll { [clock] in $0.time <= clock.now }
    }

    private mutating func decide(_ step: Int) throws {
        let comment: Comment = "seed \(seed), step \(step)"
        var refused = reference.line.filter { reference.isRefused(key: $0.key) }
        reference.line.removeAll { job in refused.contains { $0 === job } }
        while !refused.isEmpty {
            let decision = machine.nextDecision()
            let index = try #require(
                refused.firstIndex { $0.waiter === decision?.waiter && decision?.refusal != nil }, comment)
            refused.remove(at: index)
            seen.insert("refused in line")
        }
        while let job = reference.next {
            try #require(machine.hasDecision, comment)
            let decision = machine.nextDecision()
            try #require(decision?.waiter === job.waiter && decision?.refusal == nil, comment)
            (job.admittedAt, job.admissionTime) = (step + 1, reference.now)
            reference.line.removeAll { $0 === job }
            reference.admitted.append(job)
        }
        try #require(!machine.hasDecision && machine.nextDecision() == nil, comment)
        try #require(
            [machine.waitingCount, machine.runningCount] == [reference.line.count, reference.running.count], comment)
        for job in reference.line where !reference.isPaused {
            seen.insert("\(try #require(machine.obstacle(for: job.key.map { AnyKey($0) }), comment).kind)")
        }
    }

    /// A key with no job and no timer must take no memory, and its breaker starts afresh.
    private mutating func forgetUnusedKeys(_ step: Int) {
        let timed = expiries.compactMap { $0.line?.key?.base as? Int }
        let used = Set((reference.line + reference.running).compactMap(\.key) + timed)
        #expect(machine.keyCount == used.count, "seed \(seed), step \(step)")
        for key in 0..<3 where !used.contains(key) {
            reference.forgottenAt[key] = step
            if reference.admitted.contains(where: { $0.key == key }) { seen.insert("forgotten") }
        }
    }
}
