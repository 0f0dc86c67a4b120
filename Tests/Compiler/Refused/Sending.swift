// These are found after type checking, which any error in the same file would prevent.

import Pledge

@MainActor func anIteratorMadeOnTheMainActor(api: any API, users: [User]) -> Promise<[[Post]]> {
    var remaining = users.makeIterator()
    let generator = AnyIterator { remaining.next().map { api.posts(of: $0) } }
    // error: sending 'generator' risks causing data races
    return when(fulfilled: generator, concurrently: 2)
}

func aVariableSharedWithTheMainActor(api: any API) {
    var total = 0
    // error: sending 'total' risks causing data races
    api.unreadCount().done { @MainActor in total += $0 }
    total += 1
}
