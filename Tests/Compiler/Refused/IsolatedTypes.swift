// What default main-actor isolation does to a model that is not marked `nonisolated`.

import Foundation
import PledgeAdapters

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

@MainActor struct Settings: @MainActor Decodable {
    let theme: String
}

@MainActor func decodingOffTheMainActor(url: URL) -> Promise<Settings> {
    // error: main actor-isolated conformance of 'Settings' to 'Decodable' cannot satisfy conformance requirement
    URLSession.shared.dataTask(.promise, with: url).decode(Settings.self)
}
