import Foundation

// Answers go to standard output, in order. Progress and failures go to standard error. Ctrl-C stops it.

func say(_ message: String) {
    FileHandle.standardError.write(Data("\(message)\n".utf8))
}

let lineCount = 20_000
let hosts = try Hosts(throttle: 1)
let batch = Task {
    try await Batch(charactersPerMinute: 1_000_000).run(hosts.items(count: lineCount), within: .seconds(100)) {
        print($0)
    } progress: {
        if $0.doneCount.isMultiple(of: 2_000) { say("\($0.doneCount) of \(lineCount) lines") }
    }
}

signal(SIGINT, SIG_IGN)
let interrupts = DispatchSource.makeSignalSource(signal: SIGINT, queue: .main)
interrupts.setEventHandler { batch.cancel() }
interrupts.activate()

let report = try await batch.value
say("\(report.answeredCount) lines were answered, and \(report.failures.count) failed.")
for (number, error) in report.failures.suffix(1) { say("The last to fail was line \(number): \(error)") }
switch report.ending {
case .finished: exit(0)
case .outOfTime: say("The time ran out after line \(report.doneCount).")
case .interrupted: say("Stopped after line \(report.doneCount).")
}
exit(1)
