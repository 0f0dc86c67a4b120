import Foundation

let usage = """
    usage: Benchmarks                    the time, scale and memory tables
           Benchmarks time|scale|memory  one table
           Benchmarks time|scale WORD... the rows of that table that have one of those words
           Benchmarks diagnosis          what the watch and a carried value add to a link
           Benchmarks transfers          large uploads and downloads; needs 3 GiB in the temporary folder
           Benchmarks launches           running a command, beside Foundation alone
           Benchmarks list [steady]      the workloads' names; or of those whose allocations are always the same
           Benchmarks run NAME COUNT...  each workload once, for a profiler; COUNT is a multiple of 100
    """

/// The median nanoseconds per item of each run. The runs take turns, so drift affects them alike.
func medians(of runs: [(workload: Workload, count: Int)], rounds: Int) -> [Double] {
    let samples = (0..<rounds).map { _ in runs.map { $0.workload.time(count: $0.count) } }
    return runs.indices.map { index in samples.map { $0[index] }.sorted()[rounds / 2] }
}

/// Times the workloads whose names contain one of `words`, with their baselines, or with no words all of them.
func printTimes(matching words: [String] = []) {
    let chosen = workloads.filter { words.isEmpty || words.contains(where: $0.name.contains) }
    let names = Set(chosen.flatMap { [$0.name, $0.baseline] })
    let all = (baselines + workloads).filter { words.isEmpty || names.contains($0.name) }
    let times = Dictionary(
        uniqueKeysWithValues: zip(all.map(\.name), medians(of: all.map { ($0, 20_000) }, rounds: 11)))
    row("Time, 20,000 items", "ns/item", "ratio", "to")
    for workload in all {
        let time = times[workload.name, default: .nan]
        let ratio = workload.baseline.map { String(format: "%.2f", time / times[$0, default: .nan]) }
        row(workload.name, String(format: "%.0f", time), ratio ?? "", workload.baseline ?? "")
    }
}

func printScaling(matching words: [String] = []) {
    row("Scaling, ns/item", "100,000", "1,000,000", "ratio")
    for workload in growingWorkloads + asyncBaselines + asyncWorkloads + limitWorkloads
        + memoryWorkloads.map(\.workload)
    where words.isEmpty || words.contains(where: workload.name.contains) {
        let times = medians(of: [(workload, 100_000), (workload, 1_000_000)], rounds: 3)
        row(
            workload.name, String(format: "%.0f", times[0]), String(format: "%.0f", times[1]),
            String(format: "%.2f", times[1] / times[0]))
    }
}

/// A peak never falls, so each workload gets a process of its own.
func printMemory() {
    row("Growth of peak memory", "items", "MiB", "B/item", "ns/item")
    for memory in memoryWorkloads + waitingWorkloads {
        guard let program = Bundle.main.executableURL,
            let child = try? Process.run(program, arguments: ["memory", memory.workload.name])
        else { fail("cannot start a process") }
        child.waitUntilExit()
        if child.terminationStatus != 0 { fail("\(memory.workload.name) failed") }
    }
}

private func runOnce(_ name: String, count: String) {
    let all = baselines + workloads + diagnosisWorkloads + memoryWorkloads.map(\.workload)
    guard let workload = all.first(where: { $0.name == name }) else { fail("no such workload: \(name)\n\(usage)") }
    guard let count = Int(count), count > 0, count.isMultiple(of: 100) else { fail(usage) }
    row(workload.name, String(format: "%.0f ns/item", workload.time(count: count)))
}

func run(_ arguments: [String]) {
    switch (arguments.first, arguments.count) {
    case (nil, _):
        for table in [{ printTimes() }, { printScaling() }, printMemory] {
            table()
            print()
        }
    case ("time", _): printTimes(matching: Array(arguments.dropFirst()))
    case ("scale", _): printScaling(matching: Array(arguments.dropFirst()))
    case ("memory", 1): printMemory()
    case ("memory", 2):
        guard let memory = (memoryWorkloads + waitingWorkloads).first(where: { $0.workload.name == arguments[1] })
        else { fail(usage) }
        memory.measure()
    case ("diagnosis", 1): printDiagnosis()
    case ("transfers", 1): printTransfers()
    case ("transfers", 5): measureTransfer(Array(arguments.dropFirst()))
    case ("launches", 1): printLaunches()
    case ("list", 1):
        for workload in baselines + workloads { print(workload.name) }
    case ("list", 2) where arguments[1] == "steady":
        for workload in workloads where workload.isSteady { print(workload.name) }
    case ("run", let length) where length > 1 && !length.isMultiple(of: 2):
        for index in stride(from: 1, to: length, by: 2) { runOnce(arguments[index], count: arguments[index + 1]) }
    default: fail(usage)
    }
}
