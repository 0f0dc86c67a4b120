import Foundation

// The workloads block their thread, and some need the main queue.
Thread.detachNewThread {
    run(Array(CommandLine.arguments.dropFirst()))
    exit(0)
}
dispatchMain()
