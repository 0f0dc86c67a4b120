#if os(macOS) || os(Linux)
    import Foundation
    import Pledge

    extension Process {
        /// Runs the process, and gives its standard output and standard error once it has exited with 0.
        ///
        /// ```swift
        /// let git = Process()
        /// git.executableURL = URL(fileURLWithPath: "/usr/bin/git")
        /// git.arguments = ["log", "--", path]
        /// git.launch(.promise).map { String(decoding: $0.out.data, as: UTF8.self) }
        /// ```
        ///
        /// The process starts at once, and gets its arguments as they are, through no shell. An output that you have
        /// set to a file or a pipe goes there, and is empty in the result. The others are collected in memory until the
        /// process has exited and they are closed.
        ///
        /// Any other status, or death by a signal, rejects with `Process.ExitError`. A process that cannot
        /// be started rejects with the reason. One that writes more than `limit` bytes in all, 512 MiB unless given, or
        /// uses the terminal, is ended and rejects with `Process.StopError`.
        ///
        /// Cancelling sends `SIGTERM` to the process and its group, and `SIGKILL` two seconds later to whatever is left
        /// of them. The promise rejects once they have ended, so an `ensure` does not overlap them.
        public func launch(
            _: PromiseNamespace, limit: Int = 512 << 20, file: StaticString = #fileID, line: UInt = #line
        ) -> Promise<(out: Output, err: Output)> {
            Promise(file: file, line: line) { seal in
                seal.waits(for: "a process")
                let run = try ProcessRun.start(self, limit: limit) { outputs in
                    seal.resolve(Result { try self.outcome(outputs.get()) })
                }
                seal.onCancelRequest { run.stop(with: CancellationError()) }
            }
            .holdingVirtualTime()
        }

        /// The name that errors give.
        var program: String { executableURL?.lastPathComponent ?? "" }

        private func outcome(_ outputs: ProcessRun.Outputs) throws -> (out: Output, err: Output) {
            guard terminationReason == .exit, terminationStatus == 0 else {
                throw ExitError(
                    program: program, status: terminationStatus, reason: terminationReason,
                    standardOutput: outputs.output, standardError: outputs.errors)
            }
            return (Output(outputs.output), Output(outputs.errors))
        }
    }
#endif
