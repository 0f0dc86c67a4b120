import PledgeAdapters

let backend = try Backend()
let screen = TeamScreen(api: BlogAPI(baseURL: backend.url))

print("1. Three requests in a row, then two at once")
await screen.loadTeam().async()

print("2. A failing step skips to catch")
await screen.loadMissingTeam().async()

print("3. A slow request is cancelled")
let loading = screen.loadArchive()
await backend.archiveRequested.wait()
print("   the server has the request; cancelling")
loading.cancel()
await loading.async()
await backend.archiveAbandoned.wait()
print("   the server saw the connection close")

let expected = [
    "logged in", "user: Ada", "team: Compilers", "done: 3 posts by 2 members", "finally",
    "catch: HTTP 404 for /teams/99", "finally",
    "finally",
]
precondition(screen.lines == expected, "The chains did not go as described")
