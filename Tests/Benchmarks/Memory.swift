import Foundation
import Pledge

/// Work whose cost is the growth in the process's peak resident memory.
struct MemoryWorkload: Sendable {
    let workload: Workload
    let count: Int

    /// Runs in this process, which must be fresh, and prints a row.
    func measure() {
        _ = workload.time(count: 1_000)
        let before = Self.peakBytes
        let nanoseconds = workload.time(count: count)
        let growth = Double(Self.peakBytes - before)
        row(
            workload.name, "\(count)", String(format: "%.1f", growth / 1_048_576),
            String(format: "%.0f", growth / Double(count)), String(format: "%.0f", nanoseconds))
    }

    static var peakBytes: Int {
        #if os(Linux)
            // `getrusage` would include the peak of the parent process.
            let status = (try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)) ?? ""
            let line = status.split(separator: "\n").first { $0.hasPrefix("VmHWM") }
            guard let kibibytes = line.flatMap({ Int($0.filter(\.isNumber)) }) else {
                fail("cannot read the peak memory")
            }
            return kibibytes * 1_024
        #else
            var usage = rusage()
            getrusage(RUSAGE_SELF, &usage)
            return usage.ru_maxrss
        #endif
    }
}

private func poll(_ round: Int, until last: Int) -> Promise<Int> {
    Promise().then(on: serialQueue) { round == last ? .value(round) : poll(round + 1, until: last) }
}

let memoryWorkloads = coreMemoryWorkloads + flowMemoryWorkloads + asyncMemoryWorkloads + limitMemoryWorkloads

private let coreMemoryWorkloads = [
    MemoryWorkload(
        workload: Workload("pending links") { count in
            let (root, resolver) = Promise<Int>.pending()
            let end = (0..<count).reduce(root) { promise, _ in promise.map(on: nil) { $0 + 1 } }
            resolver.fulfill(0)
            return end.value ?? 0
        }, count: 1_000_000),
    MemoryWorkload(
        workload: Workload("races against one pending promise") { count in
            let (longLived, resolver) = Promise<Int>.pending()
            defer { resolver.fulfill(0) }
            return (0..<count).reduce(0) { sum, _ in
                let (fast, resolver) = Promise<Int>.pending()
                let winner = race(longLived, fast)
                resolver.fulfill(1)
                return sum + (winner.value ?? 0)
            }
        }, count: 1_000_000),
    MemoryWorkload(
        workload: Workload("finished requests with an hour's timeout") { count in
            (0..<count).reduce(0) { sum, _ in
                let (request, resolver) = Promise<Int>.pending()
                let limited = request.timeout(.seconds(3_600))
                resolver.fulfill(1)
                return sum + (limited.value ?? 0)
            }
        }, count: 200_000),
    MemoryWorkload(
        workload: Workload("rounds of a poll that returns itself") { count in (try? poll(1, until: count).wait()) ?? 0
        },
        count: 1_000_000),
]
