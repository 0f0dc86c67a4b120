@testable import Pledge

/// What a queue's limits mean, worked out afresh each time from the history of its jobs. Times are whole seconds.
struct AdmissionReference {
    enum Result: CaseIterable {
        case success, failure, fatal, throttled, cancelled
    }

    final class Job {
        let waiter: Admission.Waiter
        let key: Int?
        let cost: Int
        var priority: LinePriority

        /// The number of the step that let it in.
        var admittedAt = 0
        var admissionTime = 0
        var startTime: Int?
        var (hasSettled, hasLeft) = (false, false)

        init(key: Int?, cost: Int, priority: LinePriority) {
            (self.key, self.cost, self.priority) = (key, cost, priority)
            waiter = Admission.Waiter(priority: priority, cost: cost)
        }
    }

    typealias Settling = (job: Job, result: Result, retryAfter: Int, time: Int, step: Int)

    let rules: [Admission.Rule]
    var width: Int
    var now = 0
    var isPaused = false

    /// In the order they came, or had their priority changed.
    var line: [Job] = []
    var admitted: [Job] = []
    var settlings: [Settling] = []

    /// When each key was last forgotten.
    var forgottenAt: [Int?: Int] = [:]

    var running: [Job] { admitted.filter { !$0.hasLeft } }

    /// The first job that its key allows, if the shared limits allow that.
    var next: Job? {
        let byTurn = line.sorted { $0.priority > $1.priority }
        let heads = byTurn.filter { job in byTurn.first { $0.key == job.key } === job }
        guard !isPaused, running.count < width else { return nil }
        let first = heads.first { job in rules.filter(\.isPerKey).allSatisfy { allows(job, $0) } }
        return first.flatMap { job in
            rules.filter { !$0.isPerKey && !$0.isWidth }.allSatisfy { allows(job, $0) } ? job : nil
        }
    }

    func isRefused(key: Int?) -> Bool {
        rules.contains { $0.kind == .breaker && opening(of: $0, key: key).map { now < $0.end } == true }
    }

    private func allows(_ job: Job, _ rule: Admission.Rule) -> Bool {
        let peers = admitted.filter { !rule.isPerKey || $0.key == job.key }
        let inWindow = peers.filter { $0.startTime.map { now < $0 + rule.seconds } ?? !$0.hasLeft }
        switch rule.kind {
        case .places: return peers.count { !$0.hasLeft } < rule.amount
        case .starts: return inWindow.count < rule.amount
        case .cost: return inWindow.map(\.cost).reduce(job.cost, +) <= rule.amount
        case .retryAfter: return history(rule, job.key).allSatisfy { $0.time + min($0.retryAfter, rule.seconds) <= now }
        case .breaker:
            guard let opening = opening(of: rule, key: job.key) else { return true }
            return opening.end <= now && !peers.contains { $0.admittedAt > opening.step && !$0.hasLeft }
        }
    }

    private func history(_ rule: Admission.Rule, _ key: Int?) -> [Settling] {
        settlings.filter { !rule.isPerKey || ($0.job.key == key && $0.step > forgottenAt[key, default: -1]) }
    }

    /// The last opening of a breaker, unless it has closed since.
    private func opening(of rule: Admission.Rule, key: Int?) -> (end: Int, step: Int)? {
        var (row, opening, lastOpened) = ([Int](), (end: Int, step: Int)?.none, -1)
        for settling in history(rule, key) where settling.job.admittedAt > lastOpened {
            if settling.result == .success || settling.result == .fatal { (row, opening) = ([], nil) }
            guard settling.result == .failure else { continue }
            row = (row.contains { settling.job.admissionTime < $0 + rule.seconds } ? row : []) + [settling.time]
            guard opening != nil || row.count >= rule.amount else { continue }
            (row, opening, lastOpened) = ([], (settling.time + rule.seconds, settling.step), settling.step)
        }
        return opening
    }
}

extension Admission.Rule {
    var seconds: Int { Int(span.seconds) }
}
