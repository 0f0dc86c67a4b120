import TestSupport
import Testing

@testable import Pledge

/// Each machine alone, with no lock, box or task, given seeded events beside a reference of plain arrays.
@Suite(.strict) struct MachineTests {
    static let seeds = UInt64(0)..<60

    @Test func onlyTheLatestRunStartsAndOnlyAlone() {
        final class Run {
            var (isDue, hasStarted, hasLeft) = (false, false, false)
            var (deadline, listeners) = (Interval.forever, [Int]())
        }
        for seed in Self.seeds {
            var random = SeededGenerator(seed: seed)
            let finishesWork = seed % 2 == 0
            var machine = LatestRun<Run, Int>(finishesWork: finishesWork)
            var runs: [Run] = []
            var waiting: Run? { runs.last.flatMap { $0.hasStarted || $0.hasLeft ? nil : $0 } }
            var running: Run? { runs.first { $0.hasStarted && !$0.hasLeft } }
            for step in 0..<200 {
                var started: Run?
                switch (random.below(5), runs.filter { !$0.hasLeft }.randomElement(using: &random)) {
                case (0, let run?):
                    run.isDue = true
                    started = machine.becomeDue(run)
                case (1, let run?), (2, let run?):
                    run.hasLeft = true
                    let left = machine.leave(run, failure: TestError(step))
                    let isKept = finishesWork && run === runs.last
                    #expect((machine.lastFailure as? TestError == TestError(step)) == isKept, "seed \(seed)")
                    #expect(left.listeners == run.listeners, "seed \(seed)")
                    started = left.next
                case (3, _):
                    #expect(machine.add(step) == ((waiting ?? running) != nil), "seed \(seed)")
                    #expect(machine.hurry() === waiting, "seed \(seed)")
                    (waiting ?? running)?.listeners.append(step)
                    waiting?.deadline = .zero
                default:
                    let (run, deadline) = (Run(), Interval(seconds: Double(step)))
                    (run.deadline, run.listeners) = (waiting?.deadline ?? deadline, waiting?.listeners ?? [])
                    waiting?.listeners = []
                    let arrival = machine.arrive(run, dueBy: deadline)
                    #expect(arrival.replaced === (waiting ?? (finishesWork ? nil : running)), "seed \(seed)")
                    #expect(arrival.deadline == run.deadline, "seed \(seed)")
                    runs.append(run)
                }
                let expected = running == nil && waiting?.isDue == true ? waiting : nil
                #expect(started === expected, "seed \(seed)")
                expected?.hasStarted = true
            }
        }
    }

    @Test func batchesHaveTheKeysAndGoWhenTheReferenceSays() {
        final class Record {
            let batch: Batch<Int>
            var callers: [(caller: Caller, key: Int)] = []
            var keys: [Int] = []
            var (isPrepared, isDue, wasFull) = (false, false, false)

            init(_ batch: Batch<Int>) { self.batch = batch }
        }
        for seed in Self.seeds {
            var random = SeededGenerator(seed: seed)
            let (maxSize, limit) = (1 + random.below(4), 1 + random.below(2))
            var machine = Batching<Int, Batch<Int>>(maxSize: maxSize, concurrently: limit)
            var (waiting, out) = ([Record](), [Record]())
            for _ in 0..<300 {
                let filling = waiting.last.flatMap { $0.wasFull ? nil : $0 }
                switch (random.below(9), (waiting + out).randomElement(using: &random)) {
                case (0, let record?), (1, let record?):
                    machine.didPrepare(record.batch)
                    record.isPrepared = true
                case (2, let record?):
                    machine.endWindow(of: record.batch)
                    record.isDue = true
                case (3, _):
                    machine.endWindow(of: nil)
                    filling?.isDue = true
                case (4, let record?) where !record.callers.isEmpty:
                    let (caller, key) = record.callers.remove(at: random.below(record.callers.count))
                    let departure = machine.dismiss(caller, from: record.batch)
                    #expect(departure == (record.callers.isEmpty ? .deserted : .left), "seed \(seed)")
                    #expect(machine.dismiss(caller, from: record.batch) == .tooLate, "seed \(seed)")
                    if !record.callers.contains(where: { $0.key == key }) { record.keys.removeAll { $0 == key } }
                    if record.callers.isEmpty { waiting.removeAll { $0 === record } }
                case (5, _) where !out.isEmpty:
                    let record = out.remove(at: random.below(out.count))
                    #expect(
                        machine.finish(record.batch).elementsEqual(record.callers.map(\.caller), by: ===),
                        "seed \(seed)")
                default:
                    let (caller, key) = (Caller(), random.below(5))
                    let added = machine.add(caller, for: key) { Batch(for: caller) }
                    let record = filling ?? Record(added.batch)
                    if filling == nil { waiting.append(record) }
                    record.callers.append((caller, key))
                    if !record.keys.contains(key) { record.keys.append(key) }
                    record.wasFull = record.keys.count == maxSize
                    #expect(
                        added.batch === record.batch && added.isNew == (filling == nil)
                            && added.isFull == record.wasFull, "seed \(seed)")
                }
                while out.count < limit, let first = waiting.first, first.isPrepared, first.isDue || first.wasFull {
                    #expect(machine.takeReady() === first.batch && first.batch.keys == first.keys, "seed \(seed)")
                    out.append(waiting.removeFirst())
                }
                #expect(machine.takeReady() == nil, "seed \(seed)")
            }
        }
    }

    /// The stale spans need a clock, and have their reference in `StaleCacheReferenceTests`.
    @Test func aTableSharesLoadsAndKeepsTheMostRecentValues() {
        typealias Table = LoadTable<Int, Int, Load>
        for seed in Self.seeds {
            var random = SeededGenerator(seed: seed)
            let (capacity, finishesWork) = (1 + random.below(5), random.below(3) == 0)
            var machine = Table(Retention(capacity: capacity, finishesWork: finishesWork))
            var kept: [(key: Int, value: Int)] = []
            var loads: [(key: Int, load: Load, callers: [Caller], isCurrent: Bool)] = []
            var dropped: Table.Dropped = []
            func use(_ key: Int) -> Int? {
                guard let index = kept.firstIndex(where: { $0.key == key }) else { return nil }
                kept.append(kept.remove(at: index))
                return kept.last?.value
            }
            func keep(_ value: Int?, for key: Int) {
                kept = Array((kept.filter { $0.key != key } + (value.map { [(key, $0)] } ?? [])).suffix(capacity))
            }
            for step in 0..<400 {
                let key = random.below(8)
                let current = loads.firstIndex { $0.key == key && $0.isCurrent }
                switch (random.below(10), loads.indices.randomElement(using: &random)) {
                case (0, _):
                    #expect(machine.freshValue(for: key) == use(key), "seed \(seed)")
                case (1, _):
                    let value = random.below(2) == 0 ? step : nil
                    let overtaken = machine.set(
                        value.map { Table.Kept($0, lifetime: .forever) }, for: key, dropped: &dropped)
                    #expect(overtaken === current.map { loads[$0].load }, "seed \(seed)")
                    keep(value, for: key)
                    if let current { loads[current].isCurrent = false }
                case (2, _):
                    #expect(machine.cancel(key) === current.map { loads[$0].load }, "seed \(seed)")
                    if let current { loads[current].isCurrent = false }
                case (3, let index?) where !loads[index].callers.isEmpty:
                    let caller = loads[index].callers.removeFirst()
                    let isDeserted = loads[index].callers.isEmpty && !finishesWork
                    let departure = machine.dismiss(caller, from: loads[index].load, of: loads[index].key)
                    #expect(departure == (isDeserted ? .deserted : .left), "seed \(seed)")
                    if isDeserted { loads[index].isCurrent = false }
                case (4, let index?), (5, let index?):
                    let (load, succeeds) = (loads.remove(at: index), random.below(3) > 0)
                    let ending: Table.Ending =
                        succeeds ? .success(Table.Kept(step, lifetime: .forever)) : .failure(isRetriable: true)
                    let verdict = machine.finish(load.load, of: load.key, as: ending, dropped: &dropped)
                    #expect(
                        verdict.callers.elementsEqual(load.callers, by: ===) && verdict.fallback == nil, "seed \(seed)")
                    if succeeds, load.isCurrent { keep(step, for: load.key) }
                default:
                    let caller = Caller()
                    switch (machine.ask(for: key, caller) { Load(for: caller) }, use(key), current) {
                    case (.value(let value, nil), let expected?, _) where value == expected: break
                    case (.joined(let load), nil, let index?) where load === loads[index].load:
                        loads[index].callers.append(caller)
                    case (.started(let load, nil), nil, nil): loads.append((key, load, [caller], true))
                    case let answer: Issue.record("seed \(seed), step \(step): \(answer)")
                    }
                }
                #expect(
                    machine.kept.count == kept.count && machine.running.count == loads.count { $0.isCurrent },
                    "seed \(seed)")
            }
        }
    }

    @Test func aRetryPolicyWaitsAsLongAsTheReferenceSays() throws {
        var random = SeededGenerator(seed: 0)
        for _ in 0..<2_000 {
            let (attempts, attempt, first, cap) = (
                1 + random.below(5), 1 + random.below(5), random.below(3), random.below(9)
            )
            let (ceiling, asked, left) = (random.below(9), random.below(12) - 3, random.below(12))
            let (obeys, isRetriable, answer) = (
                random.below(2) == 0, random.below(4) > 0, [nil, nil, true, false][random.below(4)]
            )
            let own = Backoff.exponential(.seconds(first), ceiling: .seconds(cap))
            let policy = try RetryPolicy(
                attempts: attempts, backoff: obeys ? .retryAfter(otherwise: own, ceiling: .seconds(ceiling)) : own,
                shouldRetry: answer.map { answer in { @Sendable _ in answer } })
            let wait = max(min(first << (attempt - 1), cap), obeys ? asked : 0)
            let goesOn = attempt < attempts && (answer ?? isRetriable) && !(obeys && asked > ceiling) && wait < left
            let error = ServerError(isRetriable: isRetriable, retryAfter: asked < 0 ? nil : Double(asked))
            let given = try policy.wait(after: attempt, failedWith: error, timeLeft: Interval(seconds: Double(left)))
            #expect(given?.seconds == (goesOn ? Double(wait) : nil))
        }
    }
}
