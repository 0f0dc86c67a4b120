import Pledge

/// Runs `body`. In a test that keeps virtual time still, except while `body` awaits something that the clock can see.
func holdingVirtualTime<Output>(
    on isolation: isolated (any Actor)?, _ body: nonisolated(nonsending) () async throws -> Output
) async rethrows -> Output {
    guard let clock = taskTimekeeper else { return try await body() }
    return try await clock.holdingStill(on: isolation, body)
}
