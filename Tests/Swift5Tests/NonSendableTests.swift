// In Swift 6 mode this file would not compile. What also gets a warning in Swift 5 mode is in Tests/Compiler/Swift5.

import Foundation
import PledgeAdapters
import TestSupport
import Testing

@Suite(.strict) struct NonSendableTests {
    private let json = Promise.value(Data(#"{"name": "tea", "price": 4}"#.utf8))

    @Test func aDictionaryOfAnyPassesDownAChain() async throws {
        let name = json.compactMap { try JSONSerialization.jsonObject(with: $0) as? [String: Any] }
            .compactMap { $0["name"] as? String }
        #expect(try await name.async() == "tea")
    }

    @Test func aGenericFunctionNeedsNoSendableConstraint() async throws {
        func twice<T>(_ body: @escaping @Sendable () -> Promise<T>) -> Promise<T> {
            return body().recover { _ in body() }
        }
        #expect(try await twice { product("tea") }.async() == .tea)
    }
}
