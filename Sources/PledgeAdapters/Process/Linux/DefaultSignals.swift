#if os(Linux)
    import Foundation

    /// Has a command start with no signal blocked or ignored, and leaves the program's own handling alone.
    ///
    /// Foundation 6.3.1 resets neither, and Dispatch's threads block nearly every signal. So the process begins as
    /// `env --default-signal`, which resets both and then becomes the command, under the same process ID.
    package final class DefaultSignals {
        /// An `env` that has the option.
        package struct Tool: Sendable {
            let path: String
            /// False for that of uutils, which resets only what is ignored.
            let unblocks: Bool
        }

        /// Nil if the system's `env` lacks the option, as those before coreutils 8.31 do, unless a test binds another.
        package static let tool: TaskLocal<Tool?> = TaskLocal(wrappedValue: examine("/usr/bin/env"))

        private let process: Process
        private var command: (program: URL, arguments: [String]?)?
        private var mask: sigset_t?

        /// Changes `process` until `restore()`.
        init(for process: Process) {
            self.process = process
            guard let tool = Self.tool.get(), let program = process.executableURL, Self.isProgram(program) else {
                return
            }
            command = (program, process.arguments)
            // `env` would take a path with an equals sign for a variable, and run the first argument.
            let escort = program.path.contains("=") ? ["/usr/bin/nice", "-n", "0"] : []
            process.executableURL = URL(fileURLWithPath: tool.path)
            process.arguments = ["--default-signal"] + escort + [program.path] + (process.arguments ?? [])
        }

        /// Unless the tool unblocks, the command can only inherit an empty mask from this thread. Call this when Foundation
        /// has made its threads, which would inherit it too.
        func beforeSpawn() {
            guard command == nil || Self.tool.get()?.unblocks == false else { return }
            var none = sigset_t()
            var before = sigset_t()
            pthread_sigmask(SIG_SETMASK, &none, &before)
            mask = before
        }

        func restore() {
            if var mask { pthread_sigmask(SIG_SETMASK, &mask, nil) }
            guard let command else { return }
            process.executableURL = command.program
            process.arguments = command.arguments
        }

        /// Whether the system would run it. Anything else is left for Foundation to refuse with the reason, where `env`
        /// would exit with a status, or hand the file to a shell.
        private static func isProgram(_ url: URL) -> Bool {
            guard FileManager.default.isExecutableFile(atPath: url.path), let file = try? OpenFile(reading: url) else {
                return false
            }
            var start = [UInt8](repeating: 0, count: 256)
            _ = try? start.withUnsafeMutableBytes { try file.read(into: $0, at: 0) }
            guard start.starts(with: "#!".utf8) else { return start.starts(with: "\u{7F}ELF".utf8) }
            let interpreter = start.dropFirst(2).split(whereSeparator: " \t\n\0".utf8.contains).first ?? []
            return FileManager.default.isExecutableFile(atPath: String(decoding: interpreter, as: UTF8.self))
        }

        /// Tries the option, and then whether a command that is started with a signal blocked finds none so.
        package static func examine(_ path: String) -> Tool? {
            let start = [path, "--default-signal"]
            if succeeds(start + ["grep", "-q", "^SigBlk:.0*$", "/proc/self/status"]) {
                return Tool(path: path, unblocks: true)
            }
            return succeeds(start + ["true"]) ? Tool(path: path, unblocks: false) : nil
        }

        /// Runs a command with `SIGUSR1` blocked. `Process` could wait for it only by running the caller's run loop.
        private static func succeeds(_ words: [String]) -> Bool {
            let arguments = words.map { strdup($0) }
            defer { for argument in arguments { free(argument) } }
            var actions = posix_spawn_file_actions_t()
            posix_spawn_file_actions_init(&actions)
            defer { posix_spawn_file_actions_destroy(&actions) }
            for output in [STDOUT_FILENO, STDERR_FILENO] {
                posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0)
            }
            var attributes = posix_spawnattr_t()
            posix_spawnattr_init(&attributes)
            defer { posix_spawnattr_destroy(&attributes) }
            var blocked = sigset_t()
            sigaddset(&blocked, SIGUSR1)
            posix_spawnattr_setsigmask(&attributes, &blocked)
            posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))
            var identifier: pid_t = 0
            guard posix_spawn(&identifier, words[0], &actions, &attributes, arguments + [nil], [nil]) == 0 else {
                return false
            }
            var status: Int32 = -1
            while waitpid(identifier, &status, 0) < 0, errno == EINTR {}
            return status == 0
        }
    }
#endif
