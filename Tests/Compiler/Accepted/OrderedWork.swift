// `enqueue` takes what `Task { }` does, and the `then:` of `forEach` what the code around it may touch.

import PledgeAsync

@MainActor final class Notebook {
    let draft = Draft()
    let writes = PromiseQueue(limits: [.concurrently(1).perKey])
    let saves = LatestFlight(finishesWork: true)

    func edit(api: any API, name: String?) {
        writes.enqueue(key: name) { draft.text += "!" }
        var rank = saves.enqueue { try await api.feed().posts.count }
        expect(&rank, is: Promise<Int>.self)
        saves.enqueue {}
        saves.flush()
    }

    func rank(_ users: [User], and more: AsyncStream<User>, api: any API) async throws {
        var total = 0.0
        try await users.forEach(concurrently: 4, inOrder: true) {
            try await api.rank($0)
        } then: {
            draft.text += "\($0)"
        }
        try await more.forEach(concurrently: 4) {
            try await api.rank($0)
        } then: {
            total += $0
        }
        try await more.forEach(concurrently: 4) { _ = try await api.rank($0) }
    }
}

nonisolated func send(to queue: PromiseQueue) {
    let draft = Draft()
    queue.enqueue { draft.text = "sent" }
}
