import Dispatch
import Pledge

/// Runs the closure of one `map` as jobs, in workers.
@usableFromInline
final class MapJobs: Sendable {
    private let origin: Origin
    private let environment: Environment? = .active

    /// A shared load that waits for the caller, and so for its workers too.
    @usableFromInline let load: SharedLoad? = .awaitingCurrentTask

    /// Throws if the `map` must not begin.
    @usableFromInline
    init(limit: Int, at origin: Origin) throws {
        if let problem = BadArgument("concurrently", limit, atLeast: 1) { throw problem.reported(at: origin) }
        try Task.checkCancellation()
        self.origin = origin
    }

    /// Transforms `first`, and each shared element that it can get, unless there has been a failure.
    @inlinable
    nonisolated(nonsending) func work<Element, Output>(
        on mapping: Locked<Mapping<Element, Output>>, beginningWith first: Mapping<Element, Output>.Item,
        _ transform: @Sendable (Element) async throws -> Output
    ) async -> ClockHold {
        await holdingVirtualTime {
            load?.setAwaitsCurrentTask(true)
            defer { load?.setAwaitsCurrentTask(false) }
            var next = mapping.withLock { $0.hasFailed } ? nil : first
            var slice = TimeSlice()
            while let item = next.take() {
                do {
                    let environment = try beginJob()
                    let output = try await environment.run(isolation: #isolation) { try await transform(item.element) }
                    // A job that fails need not wait for its end, as no other will start.
                    if let job = stoppingJob(in: environment) { await job.end(called: "the end of a job's work") }
                    if slice.isUsedUp() { await Task.yield() }
                    next = mapping.withLock { mapping in
                        mapping.outputs[item.index] = output
                        return mapping.takeShared()
                    }
                } catch {
                    mapping.withLock { $0.failure = $0.failure ?? error }
                }
            }
            return ClockHold()
        }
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

/// Keeps virtual time still from the end of a worker until the caller has started the next, or cancelled the rest.
@usableFromInline
struct ClockHold: Sendable {
    @usableFromInline let release: (@Sendable () -> Void)? = holdVirtualTime()

    @usableFromInline
    init() {}
}

/// Tells a worker when to yield. A closure that never suspends would otherwise keep its thread from other tasks.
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
