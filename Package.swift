// swift-tools-version: 6.2

import PackageDescription

let package = Package(
    name: "Pledge",
    platforms: [.macOS(.v15), .iOS(.v18), .tvOS(.v18), .watchOS(.v11), .visionOS(.v2)],
    products: [
        .library(name: "Pledge", targets: ["Pledge"]),
        .library(name: "PledgeAdapters", targets: ["PledgeAdapters"]),
        .library(name: "PledgeTesting", targets: ["PledgeTesting"]),
    ],
    targets: [
        .target(name: "Pledge"),
        .target(name: "PledgeAdapters", dependencies: ["Pledge"]),
        .target(name: "PledgeTesting", dependencies: ["Pledge"]),

        .target(name: "TestSupport", dependencies: ["Pledge"], path: "Tests/TestSupport"),
        .target(name: "LoopbackServer", path: "Tests/LoopbackServer"),
        .testTarget(name: "PledgeTests", dependencies: ["PledgeAdapters", "PledgeTesting", "TestSupport"]),
        .testTarget(name: "NetworkingTests", dependencies: ["PledgeAdapters", "LoopbackServer", "TestSupport"]),
        .testTarget(
            name: "Swift5Tests", dependencies: ["PledgeAdapters", "TestSupport"],
            swiftSettings: [.swiftLanguageMode(.v5)]),
        .executableTarget(name: "Benchmarks", dependencies: ["PledgeAdapters"], path: "Tests/Benchmarks"),

        example("SequentialRequests", uses: ["PledgeAdapters", "LoopbackServer"]),
        example("APIClient", uses: ["PledgeAdapters", "LoopbackServer"]),
        example("PhotoUpload", uses: ["PledgeAdapters", "LoopbackServer"]),
    ]
)

func example(_ name: String, uses dependencies: [Target.Dependency]) -> Target {
    .executableTarget(name: name, dependencies: dependencies, path: "Examples/\(name)")
}
