import PledgeAdapters

/// Three chains, as a screen would write them. Their handlers run on the main actor, because they are written in it.
@MainActor
final class TeamScreen {
    private let api: BlogAPI
    private(set) var lines: [String] = []

    init(api: BlogAPI) { self.api = api }

    /// Three requests, each built from the answer before it, and then two at once.
    func loadTeam() -> Finalizer {
        firstly {
            api.logIn(as: "ada")
        }
        .then { login in
            self.show("logged in")
            return self.api.user(for: login)
        }
        .then { user in
            self.show("user: \(user.name)")
            return self.api.team(id: user.teamID)
        }
        .then { team in
            self.show("team: \(team.name)")
            return when(fulfilled: self.api.posts(of: team), self.api.members(of: team))
        }
        .map { posts, members in "\(posts.count) posts by \(members.count) members" }
        .done { summary in self.show("done: \(summary)") }
        .catch { error in self.show("catch: \(error)") }
        .finally { self.show("finally") }
    }

    /// There is no such team, so every step up to `catch` is skipped.
    func loadMissingTeam() -> Finalizer {
        api.team(id: 99)
            .then { team in self.api.posts(of: team) }
            .done { posts in self.show("done: \(posts.count) posts") }
            .catch { error in self.show("catch: \(error)") }
            .finally { self.show("finally") }
    }

    /// The server is slow to answer this. Cancelling the chain skips `done` and `catch`, and still runs `finally`.
    func loadArchive() -> Finalizer {
        api.archive()
            .done { posts in self.show("done: \(posts.count) posts") }
            .catch { error in self.show("catch: \(error)") }
            .finally { self.show("finally") }
    }

    private func show(_ line: String) {
        lines.append(line)
        print("   \(line)")
    }
}
