// swift-tools-version: 6.2

import PackageDescription

// A package of its own, so that it gets Pledge as a user does: optimized, not testable, and with only its public names.
let package = Package(
    name: "Soak",
    platforms: [.macOS(.v15)],
    dependencies: [.package(name: "Pledge", path: "../..")],
    targets: [
        .executableTarget(
            name: "Soak", dependencies: [.product(name: "PledgeAsync", package: "Pledge")], path: "Sources")
    ]
)
