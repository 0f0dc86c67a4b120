// Loops every form on real timers, from several tasks, with timeouts and cancellations that fire. It fails on a crash, a
// wrong result, a broken limit, a resource left open, a report, a hang or growing memory.
//
// usage: Soak SECONDS [WORD...]   Only the forms that have one of the words in their name, if any is given.
import Foundation
import PledgeAsync

let taskCount = 12

/// How long after the end the last rounds, and the work that they have cancelled, may take.
let patience = Duration.seconds(30)

let words = CommandLine.arguments.dropFirst(2)
let chosen = forms.filter { words.isEmpty || words.contains(where: $0.name.contains) }
guard let seconds = CommandLine.arguments.dropFirst().first.flatMap(UInt16.init), seconds > 0, !chosen.isEmpty else {
    fail("usage: Soak SECONDS [WORD...], where each word is in one of: \(forms.map(\.name).joined(separator: ", "))")
}

conf.logHandler = { event in
    // Work refuses now and then, also in a cache's refresh.
    if case .refreshFailed(is Refusal, _, _) = event { return }
    fail("Pledge reported: \(event)")
}

/// The most memory that the process has had, in a unit that depends on the system.
func peakMemory() -> Int {
    var usage = rusage()
    #if os(Linux)
        getrusage(RUSAGE_SELF.rawValue, &usage)
    #else
        getrusage(RUSAGE_SELF, &usage)
    #endif
    return usage.ru_maxrss
}

/// How often each form has ended in each way.
typealias Tallies = [String: [Ending: Int]]

func soak(for duration: Duration) async -> Tallies {
    let end = ContinuousClock.now + duration
    // Not one of Pledge's timers, which are under test.
    let watchdog = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "watchdog"))
    watchdog.setEventHandler { @Sendable in fail("a round hangs; PLEDGE_STALLS=5 names its line") }
    watchdog.schedule(deadline: .now() + (duration + patience) / .seconds(1))
    watchdog.activate()
    defer { watchdog.cancel() }

    let tallies = await withTaskGroup { [chosen] group in
        for _ in 0..<taskCount {
            group.addTask {
                var tallies = Tallies()
                while ContinuousClock.now < end, let form = chosen.randomElement() {
                    let ending = await form.playRound()
                    tallies[form.name, default: [:]][ending, default: 0] += 1
                }
                return tallies
            }
        }
        return await group.reduce(into: Tallies()) { $0.merge($1) { $0.merging($1, uniquingKeysWith: +) } }
    }
    // A promise's timeout does not wait for the work that it has cancelled.
    while gauges.contains(where: { $0.level > 0 }) {
        if ContinuousClock.now > end + patience / 2 {
            fail("there are still \(gauges.filter { $0.level > 0 }.map(\.name).joined(separator: " and "))")
        }
        try? await Task.sleep(for: .milliseconds(10))
    }
    return tallies
}

_ = await soak(for: .seconds(1))
let warmMemory = peakMemory()
let tallies = await soak(for: .seconds(seconds))

for form in chosen {
    let counts = Ending.allCases.map { tallies[form.name]?[$0] ?? 0 }
    print("\(form.name):", zip(counts, Ending.allCases).map { "\($0) \($1)s" }.joined(separator: ", "))
    for ending in [Ending.value, .timeout, .cancellation] where tallies[form.name]?[ending] == nil {
        fail("\(form.name) never ended in a \(ending), so the run was too short to test it")
    }
}
let growth = peakMemory() * 100 / warmMemory - 100
print("\(tallies.values.flatMap(\.values).reduce(0, +)) rounds in \(seconds) s; peak memory grew by \(growth)%")
if growth > 25 { fail("memory grows") }
