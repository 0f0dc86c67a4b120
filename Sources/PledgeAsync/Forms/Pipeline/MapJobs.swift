import Dispatch
import Pledge

/// Makes the jobs of one `map` or `forEach`.
@usableFromInline
final class MapJobs: Sendable {
    private let origin: Origin
    private let environment: Environment? = .active

    /// A shared load that waits for the caller, and so for its workers too.
    @usableFromInline let load: SharedLoad? = .awaitingCurrentTask

    /// Throws if the call must not begin.
    @usableFromInline
    init(limit: Int, at origin: Origin) throws {
        if let problem = BadArgument("concurrently", limit, atLeast: 1) { throw problem.reported(at: origin) }
        try Task.checkCancellation()
        self.origin = origin
    }

    @usableFromInline
    func beginJob() throws -> Environment {
        try Task.checkCancellation()
        return Environment(job: Job(.limit, at: origin, inside: environment?.job), inside: environment)
    }

    /// Ends the job of `environment`, or gives it if it is held.
    @usableFromInline
    func stoppingJob(in environment: Environment) -> Job? {
        environment.job.flatMap { $0.endUnlessHeld() ? nil : $0 }
    }
}

/// Tells a loop when to yield. A closure that never suspends would otherwise keep its thread from other tasks.
@usableFromInline
struct TimeSlice {
    private static var nanoseconds: UInt64 { 1_000_000 }

    private var start: UInt64 = DispatchTime.now().uptimeNanoseconds

    @usableFromInline
    init() {}

    /// Begins the next slice, if so.
    @usableFromInline
    mutating func isUsedUp() -> Bool {
        let now = DispatchTime.now().uptimeNanoseconds
        guard now - start >= TimeSlice.nanoseconds else { return false }
        start = now
        return true
    }
}
