// Nothing would wait for these closures' promises, or see their errors.

import PledgeAsync

func inAnAsyncForm(api: any API, queue: PromiseQueue) async throws {
    // warning: result of call to 'perform(key:cost:id:file:line:_:)' is unused
    try await queue.perform { api.logOut() }
    // warning: result of call to 'withTimeout(_:isolation:_:)' is unused
    try await withTimeout(.seconds(10)) { api.logOut() }
}

func inAnEnqueuedJob(api: any API, queue: PromiseQueue, saves: LatestFlight) {
    // warning: the closure gives a promise, which nothing waits for: use 'run', or await it
    queue.enqueue { api.logOut() }
    // warning: the closure gives a promise, which nothing waits for: use 'run', or await it
    saves.enqueue { api.unreadCount() }
}
