// The async forms need no annotation from any kind of caller, and what they capture and return need not be `Sendable`.

import PledgeAsync

nonisolated struct Tools {
    let queue = PromiseQueue(concurrently: 4)
    let searches = LatestFlight()
    let refreshes = SingleFlight<String, Feed>()
    let feeds = PromiseCache<Int, Feed>()
    let names: PromiseBatcher<Int, String>
}

@MainActor final class MainActorCaller {
    private var calls = 0

    func ownWork(api: any API, tools: Tools, user: User) async throws {
        let draft = Draft()
        var attempts = 0
        var made = try await tools.queue.perform {
            calls += 1
            draft.text = "\(try await api.rank(user))"
            return draft
        }
        expect(&made, is: Draft.self)
        made = try await tools.queue.perform(priority: .high, id: user.id) { try await copy(draft) }
        made = try await tools.searches.perform {
            calls += 1
            return try await copy(draft)
        }
        made = try await withRetry(attempts: 3, backoff: .exponential(.seconds(1)), if: { $0 is APIError }) {
            attempts += 1
            return try await withTimeout(.seconds(10)) {
                calls += attempts
                return try await copy(draft)
            }
        }
        made = try await withResource(open: { try await copy(draft) }, close: { draft.text = $0.text }) { resource in
            calls += 1
            return resource
        }
        print(made.text, draft.text, attempts)
    }

    func sharedWork(api: any API, tools: Tools, user: User) async throws {
        var feed = try await tools.refreshes.value(for: "feed") {
            self.calls += 1
            return try await api.feed()
        }
        expect(&feed, is: Feed.self)
        feed = try await tools.feeds.value(for: user.id) {
            self.calls += 1
            return try await api.feed()
        }
        var ranks = try await feed.friends.map(concurrently: 4) { try await api.rank($0) }
        expect(&ranks, is: [Double].self)
        var name = try await tools.names.value(for: user.id)
        expect(&name, is: String.self)
    }

    private func copy(_ draft: Draft) async throws -> Draft { draft }
}

actor ActorCaller {
    private var calls = 0

    func ownWork(api: any API, tools: Tools, user: User, draft: Draft) async throws {
        var attempts = 0
        var made = try await tools.queue.perform {
            calls += 1
            draft.text = "\(try await api.rank(user))"
            return draft
        }
        expect(&made, is: Draft.self)
        made = try await tools.queue.perform(priority: .high, id: user.id) { try await copy(draft) }
        made = try await tools.searches.perform {
            calls += 1
            return try await copy(draft)
        }
        made = try await withRetry(attempts: 3, backoff: .exponential(.seconds(1)), if: { $0 is APIError }) {
            attempts += 1
            return try await withTimeout(.seconds(10)) {
                calls += attempts
                return try await copy(draft)
            }
        }
        made = try await withResource(open: { try await copy(draft) }, close: { draft.text = $0.text }) { resource in
            calls += 1
            return resource
        }
        print(made.text, draft.text, attempts)
    }

    func sharedWork(api: any API, tools: Tools, user: User) async throws {
        var feed = try await tools.refreshes.value(for: "feed") {
            self.calls += 1
            return try await api.feed()
        }
        expect(&feed, is: Feed.self)
        feed = try await tools.feeds.value(for: user.id) {
            self.calls += 1
            return try await api.feed()
        }
        var ranks = try await feed.friends.map(concurrently: 4) { try await api.rank($0) }
        expect(&ranks, is: [Double].self)
        var name = try await tools.names.value(for: user.id)
        expect(&name, is: String.self)
    }

    private func copy(_ draft: Draft) async throws -> Draft { draft }
}

nonisolated final class NonisolatedCaller {
    private var calls = 0

    func ownWork(api: any API, tools: Tools, user: User) async throws {
        let draft = Draft()
        var attempts = 0
        var made = try await tools.queue.perform {
            calls += 1
            draft.text = "\(try await api.rank(user))"
            return draft
        }
        expect(&made, is: Draft.self)
        made = try await tools.queue.perform(priority: .high, id: user.id) { try await copy(draft) }
        made = try await tools.searches.perform {
            calls += 1
            return try await copy(draft)
        }
        made = try await withRetry(attempts: 3, backoff: .exponential(.seconds(1)), if: { $0 is APIError }) {
            attempts += 1
            return try await withTimeout(.seconds(10)) {
                calls += attempts
                return try await copy(draft)
            }
        }
        made = try await withResource(open: { try await copy(draft) }, close: { draft.text = $0.text }) { resource in
            calls += 1
            return resource
        }
        print(made.text, draft.text, attempts)
    }

    func sharedWork(api: any API, tools: Tools, user: User) async throws {
        var feed = try await tools.refreshes.value(for: "feed") {
            try await api.feed()
        }
        expect(&feed, is: Feed.self)
        feed = try await tools.feeds.value(for: user.id) {
            try await api.feed()
        }
        var ranks = try await feed.friends.map(concurrently: 4) { try await api.rank($0) }
        expect(&ranks, is: [Double].self)
        var name = try await tools.names.value(for: user.id)
        expect(&name, is: String.self)
    }

    private nonisolated(nonsending) func copy(_ draft: Draft) async throws -> Draft { draft }
}

func methodsAsBodies(api: any API, tools: Tools, users: [User]) async throws {
    _ = try await tools.queue.perform(api.feed)
    _ = try await tools.searches.perform(api.feed)
    _ = try await withRetry(attempts: 3, api.feed)
    _ = try await withTimeout(.seconds(10), api.feed)
    _ = try await users.map(concurrently: 4, api.rank)
}

@MainActor final class StatusLine {
    private var text = ""

    func load(_ fetch: () async throws -> Int) async throws -> Int {
        try await withRetry(attempts: 3, onRetry: { attempt, _, _ in self.text = "Attempt \(attempt) failed" }) {
            try await fetch()
        }
    }
}
