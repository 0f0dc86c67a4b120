#if os(macOS) || os(Linux)
    import Foundation
    import Pledge

    /// One run of a process: it collects its outputs as they come, so that the process never waits on a full pipe.
    final class ProcessRun: Sendable {
        typealias Outputs = (output: Data, errors: Data)
        typealias Completion = @Sendable (Result<Outputs, any Error>) -> Void

        private struct State {
            /// Nil once it has been called.
            var completion: Completion?
            var outputs: Outputs = (Data(), Data())
            /// Set once the run is being stopped.
            var failure: (any Error)?
            var group: ProcessGroup?
        }

        /// How long a group that is being stopped has to clean up.
        private static let grace: DispatchTimeInterval = .seconds(2)

        private let queue: DispatchQueue = DispatchQueue(label: "Pledge.Process")
        /// Left when the process has exited, and its own termination handler has returned.
        private let running: DispatchGroup = DispatchGroup()
        private let program: String
        private let limit: Int
        private let state: Locked<State>

        /// Calls `completion` once the process has exited and both outputs have ended, or once `stop` has done its work.
        static func start(_ process: Process, limit: Int, completion: @escaping Completion) throws -> ProcessRun {
            try process.checkLaunchable()
            let run = ProcessRun(program: process.program, limit: limit, completion: completion)
            guard limit >= 0 else { throw run.error(.outputLimit(limit)) }
            let output = try Process.isUnset(process.standardOutput, usually: STDOUT_FILENO) ? Pipe.opened() : nil
            let errors = try Process.isUnset(process.standardError, usually: STDERR_FILENO) ? Pipe.opened() : nil
            try run.launch(process, output: output, errors: errors)

            let reading = DispatchGroup()
            output?.drain(in: reading) { piece in run.collect(piece) { $0.output.append(piece) } }
            errors?.drain(in: reading) { piece in run.collect(piece) { $0.errors.append(piece) } }
            reading.notify(queue: run.queue) { run.running.notify(queue: run.queue) { run.finish(afterStop: false) } }
            return run
        }

        private init(program: String, limit: Int, completion: @escaping Completion) {
            self.program = program
            self.limit = limit
            state = Locked(State(completion: completion))
        }

        /// Ends the process and its group, and then the run with `error`. Only the first call counts.
        func stop(with error: any Error) {
            let isFirst = state.withLock { state in
                guard state.failure == nil, state.completion != nil else { return false }
                state.failure = error
                state.outputs = (Data(), Data())
                return true
            }
            guard isFirst else { return }
            send(SIGTERM)
            // A suspended process would not act on that.
            send(SIGCONT)
            queue.async { self.awaitGroup(killingAt: .now() + Self.grace) }
        }

        private func launch(_ process: Process, output: Pipe?, errors: Pipe?) throws {
            let callersHandler = process.terminationHandler
            running.enter()
            process.terminationHandler = { process in
                self.state.withLock { $0.group = ProcessGroup(leader: process.processIdentifier, leaderIsGone: true) }
                #if os(Linux)
                    // This returns at once. Foundation 6.3.1 never frees a process that nobody has waited for.
                    process.waitUntilExit()
                #endif
                callersHandler?(process)
                self.running.leave()
            }
            let announceExit: @Sendable () -> Void
            do {
                announceExit = try Pipe.inheritance.withLock { try process.spawn(output: output, errors: errors) }
            } catch {
                process.terminationHandler = callersHandler
                running.leave()
                throw error
            }
            let group = ProcessGroup(leader: process.processIdentifier)
            state.withLock { $0.group = $0.group ?? group }
            Thread.detachNewThread {
                group.waitForExit { self.stop(with: self.error(.terminal)) }
                announceExit()
            }
        }

        /// False once the run is over. While it is being stopped, output is dropped, so that writing it harms no cleanup.
        private func collect(_ piece: Data, _ append: (inout Outputs) -> Void) -> Bool {
            let (fits, isWanted) = state.withLock { state in
                let fits = piece.count <= limit - state.outputs.output.count - state.outputs.errors.count
                if fits, state.failure == nil { append(&state.outputs) }
                return (fits, state.completion != nil)
            }
            if !fits { stop(with: error(.outputLimit(limit))) }
            return isWanted
        }

        /// No event tells that a group is empty, so this looks fifty times a second.
        ///
        /// After the kill it waits only so long: a dead process stays in its group until its parent collects it, which in
        /// a container without an `init` is never.
        private func awaitGroup(killingAt deadline: DispatchTime) {
            let isOccupied = send(DispatchTime.now() < deadline ? 0 : SIGKILL)
            let isOverdue = DispatchTime.now() > deadline + .milliseconds(500)
            if isOverdue || (!isOccupied && running.wait(timeout: .now()) == .success) {
                return finish(afterStop: true)
            }
            queue.asyncAfter(deadline: .now() + .milliseconds(20)) { self.awaitGroup(killingAt: deadline) }
        }

        private func finish(afterStop: Bool) {
            let (completion, result) = state.withLock { state -> (Completion?, Result<Outputs, any Error>) in
                if let failure = state.failure { return (afterStop ? state.completion.take() : nil, .failure(failure)) }
                defer { state.outputs = (Data(), Data()) }
                return (state.completion.take(), .success(state.outputs))
            }
            completion?(result)
        }

        @discardableResult
        private func send(_ signal: Int32) -> Bool { state.withLock { $0.group }?.send(signal) ?? false }

        private func error(_ reason: Process.StopError.Reason) -> Process.StopError {
            Process.StopError(program: program, reason: reason)
        }
    }
#endif
