#if canImport(FoundationNetworking)
    import Foundation

    /// A request's two timeouts: it fires when nothing has been sent or received for too long, or the whole takes too long.
    ///
    /// Sound as `Sendable` because it is used only on `queue`.
    final class RequestTimer: @unchecked Sendable {
        private let queue: DispatchQueue
        private let end: DispatchTime
        /// Nil while the request waits for something other than the server.
        private var lastActivity: DispatchTime?
        private var source: (any DispatchSourceTimer)?

        init(queue: DispatchQueue, allowingInAll span: TimeInterval) {
            self.queue = queue
            end = .now() + span
        }

        /// Silence counts from the next activity. Keeps `expire` until `stop()`.
        func start(allowingSilence span: TimeInterval, then expire: @escaping @Sendable () -> Void) {
            stop()
            pause()
            let source = DispatchSource.makeTimerSource(queue: queue)
            // Moving the deadline only when it is reached spares a fast transfer ten thousand moves a second.
            source.setEventHandler { [self] in
                let now = DispatchTime.now()
                let deadline = min(end, (lastActivity ?? now) + span)
                if deadline <= now { expire() } else { self.source?.schedule(deadline: deadline) }
            }
            source.schedule(deadline: min(end, .now() + span))
            source.activate()
            self.source = source
        }

        func noteActivity() { lastActivity = .now() }

        /// Counts no silence until the next activity.
        func pause() { lastActivity = nil }

        func stop() {
            source?.cancel()
            source = nil
        }
    }
#endif
