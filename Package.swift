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
    ]
)
