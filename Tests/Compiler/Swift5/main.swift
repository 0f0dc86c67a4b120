// Swift 6 mode would refuse each of these. In Swift 5 mode they get warnings and no errors, and they run.
import Foundation
import PledgeAsync

func price(of name: String) -> Promise<Int> {
    .value(name == "tea" ? 4 : 0)
}

func aFoundationObjectPassesDownAChain() async throws -> Int {
    // warning: conformance of 'NSDictionary' to 'Sendable' is unavailable
    try await Promise { $0.fulfill(NSDictionary(dictionary: ["tea": 4])) }.map { $0.count }.async()
}

func aFunctionServesAsAHandler() async throws -> Int {
    // warning: converting non-Sendable function value
    try await Promise.value("tea").then(price).async()
}

func aHandlerChangesACapturedVariable() async throws -> Int {
    var total = 0
    // warning: mutation of captured var 'total' in concurrently-executing code
    try await price(of: "tea").done { total = $0 }.async()
    return total
}

let results = try await [
    aFoundationObjectPassesDownAChain(), aFunctionServesAsAHandler(), aHandlerChangesACapturedVariable(),
]
precondition(results == [1, 4, 4], "the chains gave \(results)")
