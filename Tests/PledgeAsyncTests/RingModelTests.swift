import Foundation
import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// How one package is loaded. It may depend on any package, itself included.
private struct Package {
    let isAsync: Bool
    let delay: Int
    let timeout: Int?
    let hasCleanup: Bool
    let hasResource: Bool
    let hasScope: Bool

    /// `nil` stands for a download that is slow to stop.
    let dependencies: [Int?]

    init(among count: Int, using random: inout SeededGenerator) {
        isAsync = Bool.random(using: &random)
        delay = Int.random(in: 1...3, using: &random)
        timeout = Bool.random(using: &random) ? Int.random(in: 2...12, using: &random) : nil
        hasCleanup = Bool.random(using: &random)
        hasResource = Int.random(in: 0..<3, using: &random) == 0
        hasScope = Int.random(in: 0..<3, using: &random) == 0
        dependencies = (0..<Int.random(in: 1...3, using: &random)).map { _ in
            Bool.random(using: &random) ? nil : Int.random(in: 0..<count, using: &random)
        }
    }
}

@available(macOS 15, *)
private final class Installer: Sendable {
    let packages: [Package]
    let flight = SingleFlight<Int, Void>()

    /// The downloads and async loads that have begun and not returned.
    let busyCount = Locked(0)

    init(using random: inout SeededGenerator) {
        let count = Int.random(in: 1...3, using: &random)
        packages = (0..<count).map { _ in Package(among: count, using: &random) }
    }

    func load(_ key: Int?) -> Promise<Void> {
        guard let key else { return Promise { await self.working { await linger(5) } } }
        let package = packages[key]
        return flight.run(key) {
            if package.isAsync { return Promise { try await self.body(of: package) } }
            let scoped: @Sendable () -> Promise<Void> = {
                package.hasScope ? withCancellationScope { _ in self.chain(of: package) } : self.chain(of: package)
            }
            return package.hasResource
                ? withResource(acquire: { Promise() }, release: { Guarantee() }, scoped) : scoped()
        }
    }

    private func chain(of package: Package) -> Promise<Void> {
        var chain = Promise().delay(.seconds(package.delay)).then {
            let all: Promise<Void> = when(fulfilled: package.dependencies.map(self.load), losers: .cancel)
            return package.hasCleanup ? all.ensure {} : all
        }
        if let timeout = package.timeout { chain = chain.timeout(.seconds(timeout)) }
        return chain
    }

    private func body(of package: Package) async throws {
        try await working {
            guard package.hasResource else { return try await loadDependencies(of: package) }
            try await withResource(open: {}, close: { _ in await linger(1) }) {
                try await loadDependencies(of: package)
            }
        }
    }

    private func loadDependencies(of package: Package) async throws {
        try await withTimeout(package.timeout.map { .seconds($0) }) {
            try await rest(package.delay)
            _ = try await package.dependencies.map(concurrently: package.hasCleanup ? 1 : 3) {
                try await load($0).async()
            }
        }
    }

    private func working(_ work: () async throws -> Void) async rethrows {
        busyCount.withLock { $0 += 1 }
        defer { busyCount.withLock { $0 -= 1 } }
        try await work()
    }
}

/// `PLEDGE_RING_SEEDS` sets how many graphs are tried.
@Suite(.strict) struct RingModelTests {
    @available(macOS 15, *)
    @Test func aLoadEndsAndItsWorkStopsWhateverDependsOnWhat() async {
        let count = ProcessInfo.processInfo.environment["PLEDGE_RING_SEEDS"].flatMap(UInt64.init) ?? 500
        for seed in 0..<count { await play(seed: seed) }
    }

    @available(macOS 15, *)
    private func play(seed: UInt64) async {
        await withVirtualTime { clock in
            var random = SeededGenerator(seed: seed)
            let installer = Installer(using: &random)
            let busyAtTheEnd = Recorder<Int>()
            let install = withCancellationScope { _ in installer.load(0) }
                .ensure(on: nil) { busyAtTheEnd.record(installer.busyCount.withLock { $0 }) }
            install.catch { _ in }
            await clock.advance(by: .seconds(Int.random(in: 1...15, using: &random)))
            install.cancel()
            await clock.advance(by: .seconds(3_600))
            #expect(busyAtTheEnd.elements == [0], "seed \(seed): \(installer.packages)")
            #expect(installer.busyCount.withLock { $0 } == 0, "seed \(seed)")
        }
    }
}
