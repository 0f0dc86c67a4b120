// Nothing would wait for these closures' promises, or see their errors.

import PledgeAsync

func inAnAsyncForm(api: any API, queue: PromiseQueue) async throws {
    // warning: result of call to 'perform(key:cost:id:file:line:_:)' is unused
    try await queue.perform { api.logOut() }
    // warning: result of call to 'withTimeout(_:isolation:_:)' is unused
    try await withTimeout(.seconds(10)) { api.logOut() }
}

func inAnEnqueuedJob(api: any API, queue: PromiseQueue, saves: LatestFlight) {
    // warning: 'enqueue(key:cost:priority:id:file:line:_:)' is deprecated: the closure gives a promise
    queue.enqueue { api.logOut() }
    // warning: 'enqueue(file:line:_:)' is deprecated: the closure gives a promise
    saves.enqueue { api.unreadCount() }
}
