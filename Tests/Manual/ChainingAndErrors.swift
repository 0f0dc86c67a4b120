import Foundation
import Pledge

struct Post {}
struct User { let avatar = "" }

enum AuthError: Error { case expired }

struct Service {
    func logIn() -> Promise<String> { .never }
    func refreshToken() -> Promise<String> { .never }
    func isReady() -> Promise<Bool> { .never }
    func loadUser() -> Promise<User> { .never }
    func loadFeed(token: String = "") -> Promise<[Post]> { .never }
    func loadData() -> Promise<Data> { .never }
    func loadImage() -> Promise<Data> { .never }
    func download(_ url: URL) -> Promise<Data> { .never }
}

actor Images {
    func download(_ name: String) throws -> Data { Data() }
    func blur(_ image: Data) -> Data { image }
    func count() -> Int { 0 }
}

@MainActor final class Spinner {
    func stop() {}
}

let api = Service()
let cache = Service()
let images = Images()
let urls: [URL] = []
@MainActor let spinner = Spinner()

func parse(_ data: Data) throws -> [Post] { [] }
func loadAndParse() -> Promise<[Post]> { .never }
func show(_ posts: [Post]) {}
func show(_ user: User, _ posts: [Post]) {}
func askToLogIn() {}
func report(_ error: any Error) {}
