#if os(macOS) || os(Linux)
    internal import CPledge
    import Foundation

    /// A process that Foundation has started as the leader of a new group, and all that it starts in that group.
    struct ProcessGroup: Sendable {
        let leader: pid_t
        /// Once the system has forgotten the leader, and the group is empty, their number may be another's.
        var leaderIsGone: Bool = false

        /// Signals all of them, and tells whether there were any. Zero is no signal, and only asks.
        @discardableResult
        func send(_ signal: Int32) -> Bool {
            let leadersGroup = getpgid(leader)
            if leaderIsGone { return leadersGroup < 0 && kill(-leader, signal) == 0 }
            // The leader may have left.
            if leadersGroup != leader { kill(leader, signal) }
            kill(-leader, signal)
            return true
        }

        /// Blocks until the leader has exited, and leaves its status for Foundation to collect.
        ///
        /// The system suspends a whole group in the background when one of it reads the terminal or changes its modes.
        func waitForExit(whenSuspendedByTerminal report: () -> Void) {
            while true {
                var event = siginfo_t()
                guard waitid(P_PID, id_t(leader), &event, WEXITED | WSTOPPED | WNOWAIT) == 0 else {
                    if errno == EINTR { continue }
                    return
                }
                guard event.si_code == CLD_STOPPED else { return }
                #if os(Linux)
                    let signal = pledge_status_of(&event)
                #else
                    let signal = event.si_status
                #endif
                // Taking this event keeps it from coming again.
                _ = waitid(P_PID, id_t(leader), &event, WSTOPPED | WNOHANG)
                if signal == SIGTTIN || signal == SIGTTOU { report() }
            }
        }
    }
#endif
