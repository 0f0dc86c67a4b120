#if os(macOS) || os(Linux)
    import Foundation

    extension Process {
        /// Throws where Foundation would raise an exception, or run something other than what was asked for.
        func checkLaunchable() throws {
            let texts = (arguments ?? []) + (environment ?? [:]).map { $0.key + $0.value }
            let fault: String
            if processIdentifier != 0 {
                fault = "This process has been launched before. Make a new Process for each run."
            } else if executableURL == nil {
                fault = "The process has no executableURL."
            } else if texts.contains(where: { $0.utf8.contains(0) }) {
                fault = "An argument or an environment variable contains a NUL character, which would cut it short."
            } else if let folder = currentDirectoryURL?.path, !FileManager.default.fileExists(atPath: folder + "/") {
                // Foundation 6.3.1 would blame the program, and leak the pipes.
                fault = "The working folder \(folder.debugDescription) does not exist."
            } else {
                return
            }
            throw CocoaError(.executableLoad, userInfo: [NSLocalizedDescriptionKey: fault])
        }

        /// Whether an output is still the program's own, as in a new `Process`.
        static func isUnset(_ output: Any?, usually descriptor: Int32) -> Bool {
            output == nil || (output as? FileHandle)?.fileDescriptor == descriptor
        }

        /// Runs the process with each pipe that is given in place of that output, and gives a function to call once it has
        /// exited. Every pipe is left open only for reading.
        func spawn(output: Pipe?, errors: Pipe?) throws -> @Sendable () -> Void {
            let callers = (output: standardOutput, errors: standardError)
            // A second try must not take these pipes for the caller's.
            defer { if processIdentifier == 0 { (standardOutput, standardError) = callers } }
            if let output { standardOutput = output }
            if let errors { standardError = errors }
            #if os(Linux)
                let chosen = (output: standardOutput, errors: standardError)
                let writers = (output: try Self.writer(to: chosen.output), errors: try Self.writer(to: chosen.errors))
                let line = ExitLine()
                let signals = DefaultSignals(for: self)
                defer { signals.restore() }
                standardError = writers.errors
                standardOutput = HookedHandle(writers.output.fileDescriptor) {
                    line.takeHold()
                    signals.beforeSpawn()
                }
                defer { (standardOutput, standardError) = chosen }
                try run()
                for writer in [writers.output, writers.errors] { try? writer.close() }
                return line.hangUp
            #else
                try run()
                return {}
            #endif
        }

        #if os(Linux)
            /// The handle to give a process for `output`, and to close then. That of a file is a copy, since Foundation
            /// replaces the standard descriptors in no fixed order, and the file may be one of them.
            private static func writer(to output: Any?) throws -> FileHandle {
                if let pipe = output as? Pipe, pipe.fileHandleForWriting.fileDescriptor >= 0 {
                    return pipe.fileHandleForWriting
                }
                let file = output as? FileHandle
                let copy =
                    file === FileHandle.nullDevice
                    ? open("/dev/null", O_WRONLY | O_CLOEXEC) : fcntl(file?.fileDescriptor ?? -1, F_DUPFD_CLOEXEC, 3)
                guard copy >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EBADF) }
                return FileHandle(fileDescriptor: copy, closeOnDealloc: true)
            }
        #endif
    }

    #if os(Linux)
        /// The one way into the middle of `Process.run()`. Foundation 6.3.1 asks an output for its descriptor after it
        /// has made its threads and its socket pair, and just before it spawns.
        ///
        /// Sound as `Sendable` because only the thread that calls `run()` sees it.
        private final class HookedHandle: FileHandle, @unchecked Sendable {
            private var hook: (() -> Void)?

            init(_ descriptor: Int32, hook: @escaping () -> Void) {
                self.hook = hook
                super.init(fileDescriptor: descriptor, closeOnDealloc: false)
            }

            /// Releasing a handle asks for its descriptor too.
            deinit { hook = nil }

            override var fileDescriptor: Int32 {
                hook.take()?()
                return super.fileDescriptor
            }
        }
    #endif
#endif
