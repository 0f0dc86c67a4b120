// swift-tools-version: 6.2

import PackageDescription

let libraries: [Target] = [
    .target(name: "Pledge", dependencies: ["CPledge"]),
    .target(name: "PledgeAsync", dependencies: ["Pledge"]),
    .target(name: "PledgeAdapters", dependencies: ["Pledge", "PledgeAsync", "CPledge"]),
    .target(name: "PledgeSignals", dependencies: ["Pledge", "PledgeAdapters"]),
    .target(name: "PledgeTesting", dependencies: ["Pledge"]),
    .target(name: "PledgeApple", dependencies: ["Pledge", "PledgeAdapters", "PledgeSignals"]),
    .target(name: "PledgeCompat", dependencies: ["Pledge", "PledgeAsync", "PledgeAdapters"]),
]

let examples: [Target] = [
    example("SequentialRequests", uses: ["PledgeAdapters", "LoopbackServer"]),
    example("APIClient", uses: ["PledgeAdapters", "LoopbackServer"]),
    example("AsyncClient", uses: ["PledgeAdapters", "LoopbackServer"]),
    example("BatchTool", uses: ["PledgeAdapters", "LoopbackServer"]),
    example("PhotoUpload", uses: ["PledgeAdapters", "LoopbackServer"]),
    example("OrderedWorkflow", uses: ["PledgeAdapters"]),
    example("SerialOperations", uses: ["PledgeAdapters"]),
    example("SignalBinding", uses: ["PledgeSignals"]),
    example("Diagnosing", uses: ["PledgeAdapters"]),
]

let tests: [Target] = [
    .target(name: "TestSupport", dependencies: ["Pledge"], path: "Tests/TestSupport"),
    .target(name: "LoopbackServer", path: "Tests/LoopbackServer"),
    .target(name: "LegacyAPI", path: "Tests/LegacyAPI", swiftSettings: [.swiftLanguageMode(.v5)]),
    .executableTarget(
        name: "Benchmarks", dependencies: ["PledgeAdapters", "PledgeSignals", "LoopbackServer"],
        path: "Tests/Benchmarks"),
    .testTarget(name: "PledgeTests", dependencies: ["PledgeAdapters", "PledgeTesting", "TestSupport"]),
    .testTarget(name: "PledgeAsyncTests", dependencies: ["PledgeAsync", "PledgeTesting", "TestSupport"]),
    .testTarget(name: "SpecificationTests", dependencies: ["PledgeAdapters", "TestSupport"]),
    .testTarget(
        name: "PledgeAdaptersTests", dependencies: ["PledgeAdapters", "PledgeTesting", "LoopbackServer", "TestSupport"]),
    .testTarget(name: "PledgeTestingTests", dependencies: ["PledgeAdapters", "PledgeTesting", "TestSupport"]),
    .testTarget(name: "PledgeSignalsTests", dependencies: ["PledgeSignals", "PledgeTesting", "TestSupport"]),
    .testTarget(name: "APIClientTests", dependencies: ["APIClient", "PledgeTesting", "LoopbackServer", "TestSupport"]),
    .testTarget(
        name: "AsyncClientTests", dependencies: ["AsyncClient", "PledgeTesting", "LoopbackServer", "TestSupport"]),
    .testTarget(name: "BatchToolTests", dependencies: ["BatchTool", "PledgeTesting", "TestSupport"]),
    .testTarget(
        name: "RecipeTests",
        dependencies: ["PledgeSignals", "PledgeTesting", "LegacyAPI", "LoopbackServer", "TestSupport"]),
    .testTarget(name: "PledgeAppleTests", dependencies: ["PledgeApple", "TestSupport"]),
    .testTarget(
        name: "Swift5Tests", dependencies: ["PledgeAdapters", "TestSupport"], swiftSettings: [.swiftLanguageMode(.v5)]),
    .testTarget(
        name: "PledgeCompatTests", dependencies: ["PledgeCompat", "LoopbackServer", "TestSupport"],
        swiftSettings: [.swiftLanguageMode(.v5)]),
]

/// These take long to build and to run, so `swift test` has them only with `PLEDGE_LONG_TESTS=1`, as in CI.
let longTests: [Target] = [
    .testTarget(name: "ModelTests", dependencies: ["Pledge", "PledgeAsync", "TestSupport"]),
    .testTarget(name: "RaceTests", dependencies: ["PledgeAdapters", "PledgeSignals", "TestSupport"]),
]

let package = Package(
    name: "Pledge",
    platforms: [.macOS(.v10_15), .iOS(.v13), .tvOS(.v13), .watchOS(.v6), .visionOS(.v1)],
    products: libraries.map { .library(name: $0.name, targets: [$0.name]) },
    targets: [.target(name: "CPledge")] + libraries + examples + tests
        + (Context.environment["PLEDGE_LONG_TESTS"] == "1" ? longTests : [])
)

func example(_ name: String, uses dependencies: [Target.Dependency]) -> Target {
    .executableTarget(name: name, dependencies: dependencies, path: "Examples/\(name)")
}
