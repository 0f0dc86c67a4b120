import Pledge

func tenWayWhen(api: any API, user: User) {
    when(
        fulfilled: api.logIn(), api.profile(token: "guest"), api.posts(of: user), api.friends(of: user),
        api.unreadCount(), api.logOut(), Promise.value(1.5), Guarantee.value(true), api.logIn().map { $0.first },
        after(.seconds(1))
    )
    .done { token, user, posts, friends, unread, _, ratio, flag, initial, _ in
        print("\(user.name) has \(posts.count + unread) posts and \(friends.count) friends")
        print(token.uppercased(), ratio * 2, !flag, initial ?? "?")
    }
    .catch { print($0) }
}
