import Foundation
import PledgeAdapters

/// Prints the time to run a command and collect both its outputs, with few descriptors open and with many.
func printLaunches() {
    var files: [FileHandle?] = []
    print("Open files, and the median µs of Pledge and of Foundation")
    for count in [0, 900] {
        while files.count < count { files.append(try? FileHandle(forReadingFrom: URL(fileURLWithPath: "/dev/null"))) }
        let samples = (0..<201).map { _ in [microseconds(launchWithPledge), microseconds(launchWithFoundation)] }
        let times = [0, 1].map { column in samples.map { $0[column] }.sorted()[100] }
        print(String(format: "%4d %8.0f %8.0f   ratio %.2f", files.count, times[0], times[1], times[0] / times[1]))
    }
}

private func microseconds(_ launch: (Process) throws -> Data) -> Double {
    let echo = Process()
    echo.executableURL = URL(fileURLWithPath: "/bin/echo")
    let start = DispatchTime.now().uptimeNanoseconds
    guard (try? launch(echo)) == Data("\n".utf8) else { fail("echo gave no line") }
    return Double(DispatchTime.now().uptimeNanoseconds - start) / 1_000
}

private func launchWithPledge(_ process: Process) throws -> Data { try process.launch(.promise).wait().out.data }

/// `waitUntilExit()` polls, so this waits for the handler.
private func launchWithFoundation(_ process: Process) throws -> Data {
    let (output, errors, exited) = (Pipe(), Pipe(), DispatchSemaphore(value: 0))
    (process.standardOutput, process.standardError) = (output, errors)
    process.terminationHandler = { _ in exited.signal() }
    try process.run()
    let data = [output, errors].map { $0.fileHandleForReading.readDataToEndOfFile() }
    exited.wait()
    for pipe in [output, errors] { try pipe.fileHandleForReading.close() }
    return data[0] + data[1]
}
