import Pledge

/// One sleep of a task that waits for another of the same call. That one is listed, so the watch need not list this.
@usableFromInline
final class Sleeper: @unchecked Sendable {  // Sound: the hold is written before the wake, and read after it.
    private let suspension: Suspension = Suspension(at: Origin(file: #fileID, line: #line))
    private var hold: ClockHold?

    @usableFromInline
    init() {}

    /// Call this once.
    @usableFromInline
    func wake() {
        hold = ClockHold()
        suspension.wake()
    }

    /// Gives the hold that has kept virtual time still since the wake.
    @usableFromInline
    nonisolated(nonsending) func untilWoken() async -> ClockHold? {
        await suspension.untilOver()
        return hold
    }
}

/// Keeps virtual time still between the step of one task and that of the next.
@usableFromInline
struct ClockHold: Sendable {
    private let end: @Sendable () -> Void

    /// Fails outside a test.
    @usableFromInline
    init?() {
        guard let end = holdVirtualTime() else { return nil }
        self.end = end
    }

    @usableFromInline
    func release() { end() }
}

/// Lets virtual time move while a stream is being read, until the result is called. Its producer may be waiting for a timer.
@usableFromInline
func beginWaitForInput() -> (@Sendable () -> Void)? {
    // Input may rightly take for ever. The trace of a fulfilled promise is never reported as a stall.
    taskTimekeeper?.beginAwait({ Promise().trace }, cancel: nil)
}
