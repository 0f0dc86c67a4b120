import Foundation
import LoopbackServer

/// Stands in for a real service, in this process.
struct Backend {
    let archiveRequested = Latch()
    let archiveAbandoned = Latch()
    private let server: LoopbackServer

    var url: URL { server.url() }

    init() throws {
        let (postsRequested, membersRequested) = (Latch(), Latch())
        let ada = User(name: "Ada", teamID: 7)
        server = try LoopbackServer { [archiveRequested, archiveAbandoned] request in
            switch request.path {
            case "/login" where request.body == Data("ada".utf8):
                return try .json(Login(token: "t0ken"))
            case "/me" where request.headers["authorization"] == "Bearer t0ken":
                return try .json(ada)
            case "/teams/7":
                return try .json(Team(id: 7, name: "Compilers"))
            // Neither of these two is answered until both have been asked for, which shows that they run at once.
            case "/teams/7/posts":
                postsRequested.open()
                await membersRequested.wait()
                return try .json(["Parsing", "Type checking", "Inlining"].map(Post.init))
            case "/teams/7/members":
                membersRequested.open()
                await postsRequested.wait()
                return try .json([ada, User(name: "Grace", teamID: 7)])
            case "/archive":
                archiveRequested.open()
                await request.connectionClosed.wait()
                archiveAbandoned.open()
                return HTTPResponse(status: 504)
            default:
                return HTTPResponse(status: 404)
            }
        }
    }
}
