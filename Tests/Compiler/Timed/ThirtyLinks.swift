import Pledge

func thirtyLinks(api: any API) {
    firstly { api.logIn() }
        .get { print($0) }
        .then { api.profile(token: $0) }
        .recover(only: APIError.unauthorized) { _ in api.profile(token: "guest") }
        .then { when(fulfilled: api.posts(of: $0), api.friends(of: $0)) }
        .map(on: .global()) { posts, friends in Feed(posts: posts, friends: friends) }
        .tap { print($0) }
        .map(\.friends)
        .filterValues { $0.isOnline }
        .thenMap { api.friends(of: $0) }
        .flatMapValues { $0 }
        .compactMapValues { $0.avatar }
        .sortedValues()
        .firstValue
        .map { $0.count + 1 }
        .delay(.seconds(1))
        .then { count in api.unreadCount().map { $0 + count } }
        .map { "\($0) unread" }
        .ensure { print("counted") }
        .recover { _ in api.logIn() }
        .then { api.profile(token: $0) }
        .then { api.posts(of: $0) }
        .mapValues { $0.title }
        .map { $0.joined(separator: ", ") }
        .timeout(.seconds(10))
        .done { print($0) }
        .then { api.logOut() }
        .then { after(.seconds(1)) }
        .done { print("logged out") }
        .catch { print($0) }
        .finally { print("over") }
}
