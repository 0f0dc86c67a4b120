import Pledge

/// Runs `body`. In a test that keeps virtual time still, except while `body` awaits something that the clock can see.
@inlinable @inline(__always)
nonisolated(nonsending) func holdingVirtualTime<Output>(_ body: nonisolated(nonsending) () async throws -> Output)
    async rethrows -> Output
{
    hasHadVirtualTime ? try await holdingAnyClock(body) : try await body()
}

@usableFromInline
nonisolated(nonsending) func holdingAnyClock<Output>(_ body: nonisolated(nonsending) () async throws -> Output)
    async rethrows -> Output
{
    guard let clock = taskTimekeeper else { return try await body() }
    return try await clock.holdingStill(on: #isolation, body)
}
