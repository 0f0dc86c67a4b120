// A form does not let an object out of its actor, nor into two tasks. As in Sending.swift, type checking must succeed.

import PledgeAsync

func twoTasksShareAnObject(queue: PromiseQueue) async throws {
    let draft = Draft()
    // error: sending 'draft' risks causing data races
    async let first: Void = queue.perform { draft.text = "first" }
    try await queue.perform { draft.text = "second" }
    try await first
}

actor Editor {
    let draft = Draft()

    func aResultStaysTheActors(queue: PromiseQueue) async throws {
        let result = try await queue.perform { draft }
        // error: sending 'result' risks causing data races
        await show(result)
    }

    func soDoesThatOfATimeout() async throws {
        let result = try await withTimeout(.seconds(1)) { draft }
        // error: sending 'result' risks causing data races
        await show(result)
    }

    func andThatOfALatestRun(searches: LatestFlight) async throws {
        let result = try await searches.perform { draft }
        // error: sending 'result' risks causing data races
        await show(result)
    }

    func andThatOfARetry() async throws {
        let result = try await withRetry(attempts: 2) { draft }
        // error: sending 'result' risks causing data races
        await show(result)
    }

    func andAResource() async throws {
        // error: sending '$0' risks causing data races
        try await withResource(open: { draft }, close: { _ in }) { await show($0) }
    }

    // This is no race, and Swift 6.3 refuses it with the standard library's functions too. When a later compiler accepts
    // it, move it to Accepted/.
    func aLocalObjectBesideTheActorsState(queue: PromiseQueue) async throws {
        let copy = Draft()
        // error: sending 'copy' risks causing data races
        try await queue.perform { copy.text = draft.text }
        print(copy.text)
    }
}

@MainActor func show(_ draft: Draft) {}

nonisolated func anEnqueuedJobTakesItsObject(queue: PromiseQueue) {
    let draft = Draft()
    // error: sending value of non-Sendable type
    queue.enqueue { draft.text = "first" }
    draft.text = "second"
}
