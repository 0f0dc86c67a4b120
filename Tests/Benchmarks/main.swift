import Foundation

// The workloads block their thread, and some need the main queue.
Thread.detachNewThread {
    run(Array(CommandLine.arguments.dropFirst()))
    exit(0)
}
// Valgrind needs the main thread, which `dispatchMain()` would end.
RunLoop.main.add(Timer(fire: .distantFuture, interval: 0, repeats: false) { _ in }, forMode: .default)
RunLoop.main.run()
