import Foundation
import PledgeAdapters
import TestSupport
import Testing

#if os(Linux)
    /// A command and its program keep their signal handling apart. Each test that changes it has a process of its own.
    @Suite(.strict, .timeLimit(.minutes(5))) struct ProcessSignalTests {
        /// The signals in a line such as `SigBlk` of a status file. The C library keeps some above 31 for itself.
        static func signals(_ name: String, in status: String) -> UInt64? {
            let line = status.split(separator: "\n").first { $0.hasPrefix(name) }
            return line.flatMap { UInt64($0.suffix(16), radix: 16) }.map { $0 & 0x7FFF_FFFF }
        }

        static func threads() throws -> Set<String> {
            Set(try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task"))
        }

        static func isOpenToSIGTERM(thread: String) -> Bool {
            let status = try? String(contentsOfFile: "/proc/self/task/\(thread)/status", encoding: .utf8)
            // A thread that is ending shows no mask, and counts no threads.
            guard let status, !status.contains("Threads:\t0") else { return false }
            return signals("SigBlk", in: status).map { $0 & 1 << (SIGTERM - 1) == 0 } ?? false
        }

        /// Launches from a new thread that blocks `SIGTERM`, and looks at that thread and at all that are newer.
        static func checkMasks(tool: DefaultSignals.Tool?) async throws {
            let older = try threads()
            let run = try await onSmallStack {
                var blocked = sigset_t()
                sigaddset(&blocked, SIGTERM)
                pthread_sigmask(SIG_BLOCK, &blocked, nil)
                let run = DefaultSignals.tool.withValue(tool) {
                    program("/bin/cat", ["/proc/self/status"]).launch(.promise)
                }
                let exposed = try threads().subtracting(older).filter(isOpenToSIGTERM)
                #expect(exposed == [])
                return run
            }
            #expect(signals("SigBlk", in: String(decoding: try await run.async().out.data, as: UTF8.self)) == 0)
            #expect(try threads().subtracting(older).filter(isOpenToSIGTERM) == [])
        }

        @Test func launchingLeavesNoThreadWithASignalUnblocked() async {
            await #expect(processExitsWith: .success) {
                try await ProcessSignalTests.checkMasks(tool: DefaultSignals.tool.get())
            }
            await #expect(processExitsWith: .success) { try await ProcessSignalTests.checkMasks(tool: nil) }
        }

        /// The script stands in for uutils' `env`.
        @Test func noSignalIsBlockedThoughEnvTakesTheOptionAndUnblocksNone() async {
            await #expect(processExitsWith: .success) {
                let folder = try Folder(contents: Data("#!/bin/bash\nshift; exec \"$@\"".utf8))
                chmod(folder.file.path, 0o700)
                try await ProcessSignalTests.checkMasks(
                    tool: #require(DefaultSignals.examine(folder.file.path) as DefaultSignals.Tool?))
                withExtendedLifetime(folder) {}
            }
        }

        /// If its thread unblocked the signal even for a moment, that would end the process.
        @Test func aSignalThatWaitsForSigwaitSurvivesALaunch() async {
            await #expect(processExitsWith: .success) {
                let run = try await onSmallStack {
                    var blocked = sigset_t()
                    sigaddset(&blocked, SIGTERM)
                    pthread_sigmask(SIG_BLOCK, &blocked, nil)
                    pthread_kill(pthread_self(), SIGTERM)
                    let run = script("").launch(.promise)
                    var received: Int32 = 0
                    #expect(sigwait(&blocked, &received) == 0 && received == SIGTERM)
                    return run
                }
                _ = try await run.async()
            }
        }

        @Test func aCommandCleansUpThoughTheProgramIgnoresSignals() async {
            await #expect(processExitsWith: .success) {
                for ignored in [SIGTERM, SIGINT, SIGPIPE] { signal(ignored, SIG_IGN) }
                let status = try await program("/bin/cat", ["/proc/self/status"]).launch(.promise).async().out.data
                #expect(ProcessSignalTests.signals("SigIgn", in: String(decoding: status, as: UTF8.self)) == 0)

                let lifeline = try Lifeline()
                let process = script(#"trap 'exit 7' TERM; sleep 600 & echo >"$1"; wait"#, lifeline.path)
                let run = process.launch(.promise)
                try await lifeline.untilHeld()
                run.cancel()
                await run.expectCancellation()
                #expect(process.terminationStatus == 7)
                raise(SIGTERM)
            }
        }

        @Test func theManualsLinesCancelACommandOnControlC() async {
            await #expect(processExitsWith: .success) {
                let lifeline = try Lifeline()
                let build = script(#"exec >"$1"; echo; exec sleep 600"#, lifeline.path).launch(.promise)
                signal(SIGINT, SIG_IGN)
                let interrupts = DispatchSource.makeSignalSource(signal: SIGINT, queue: .global())
                interrupts.setEventHandler { build.cancel() }
                let isListening = Recorder<Void>()
                interrupts.setRegistrationHandler { isListening.record(()) }
                interrupts.activate()
                defer { interrupts.cancel() }
                try await lifeline.untilHeld()
                await isListening.elements(awaiting: 1)
                kill(getpid(), SIGINT)
                await build.expectCancellation()
                #expect(lifeline.isReleased)
            }
        }

        @Test(arguments: ["plain", "a=b"]) func theCommandIsTheProcessThatWasDescribed(name: String) async throws {
            let folder = try Folder()
            let file = folder.url.appendingPathComponent(name)
            try FileManager.default.createSymbolicLink(at: file, withDestinationURL: URL(fileURLWithPath: "/bin/sh"))
            let arguments = ["-c", #"printf "$$ $0 $ONLY $HOME""#]
            let process = program(file.path, arguments)
            process.environment = ["ONLY": "this"]
            let output = try await process.launch(.promise).async().out.data
            #expect(String(decoding: output, as: UTF8.self) == "\(process.processIdentifier) \(file.path) this ")
            #expect(process.executableURL == file && process.arguments == arguments)
            withExtendedLifetime(folder) {}
        }

        @Test(arguments: ["echo no first line", "#!/no/such/shell\n"])
        func aFileThatTheSystemCannotRunIsRefusedAndGivenToNoShell(contents: String) async throws {
            let folder = try Folder(contents: Data(contents.utf8))
            chmod(folder.file.path, 0o700)
            let error = await #expect(throws: (any Error).self) {
                try await program(folder.file.path).launch(.promise).async()
            }
            #expect(error.map { ($0 as NSError).domain } == NSCocoaErrorDomain)
            withExtendedLifetime(folder) {}
        }
    }
#endif
