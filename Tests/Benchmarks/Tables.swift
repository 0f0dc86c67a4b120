import Foundation

let usage = """
    usage: Benchmarks                    every table
           Benchmarks time|scale|memory  one table
           Benchmarks run NAME COUNT     one workload once, for a profiler; COUNT is a multiple of 100
    """

/// The median nanoseconds per item of each workload. The workloads take turns, so drift affects them alike.
func medians(of workloads: [Workload], count: Int, rounds: Int) -> [String: Double] {
    var samples: [String: [Double]] = [:]
    for _ in 0..<rounds {
        for workload in workloads { samples[workload.name, default: []].append(workload.time(count: count)) }
    }
    return samples.mapValues { $0.sorted()[rounds / 2] }
}

func printTimes() {
    let times = medians(of: baselines + workloads, count: 200_000, rounds: 7)
    row("Time, 200,000 items", "ns/item", "ratio", "to")
    for workload in baselines + workloads {
        let time = times[workload.name, default: .nan]
        let ratio = workload.baseline.map { String(format: "%.2f", time / times[$0, default: .nan]) }
        row(workload.name, String(format: "%.0f", time), ratio ?? "", workload.baseline ?? "")
    }
}

func printScaling() {
    let all = workloads + memoryWorkloads.map(\.workload)
    let (small, large) = (medians(of: all, count: 100_000, rounds: 3), medians(of: all, count: 1_000_000, rounds: 3))
    row("Scaling, ns/item", "100,000", "1,000,000", "ratio")
    for name in all.map(\.name) {
        let (before, after) = (small[name, default: .nan], large[name, default: .nan])
        row(name, String(format: "%.0f", before), String(format: "%.0f", after), String(format: "%.2f", after / before))
    }
}

/// A peak never falls, so each workload gets a process of its own.
func printMemory() {
    row("Growth of peak memory", "items", "MiB", "B/item", "ns/item")
    fflush(nil)
    for memory in memoryWorkloads {
        guard let program = Bundle.main.executableURL,
            let child = try? Process.run(program, arguments: ["memory", memory.workload.name])
        else { fail("cannot start a process") }
        child.waitUntilExit()
        if child.terminationStatus != 0 { fail("\(memory.workload.name) failed") }
    }
}

func run(_ arguments: [String]) {
    switch (arguments.first, arguments.count) {
    case (nil, _):
        for table in [printTimes, printScaling, printMemory] {
            table()
            print()
        }
    case ("time", 1): printTimes()
    case ("scale", 1): printScaling()
    case ("memory", 1): printMemory()
    case ("memory", 2):
        guard let memory = memoryWorkloads.first(where: { $0.workload.name == arguments[1] }) else { fail(usage) }
        memory.measure()
    case ("run", 3):
        let all = baselines + workloads + memoryWorkloads.map(\.workload)
        guard let workload = all.first(where: { $0.name == arguments[1] }), let count = Int(arguments[2]), count > 0,
            count.isMultiple(of: 100)
        else { fail(usage) }
        row(workload.name, String(format: "%.0f ns/item", workload.time(count: count)))
    default: fail(usage)
    }
}
