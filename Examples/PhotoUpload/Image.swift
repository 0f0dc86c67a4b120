import Foundation

/// A grey picture, a byte to a pixel.
struct Image {
    let width: Int
    let height: Int
    var pixels: [UInt8]

    /// Draws rings. It takes a while, so call it off the main actor.
    static func rings(width: Int, height: Int) -> Image {
        let pixels = (0..<width * height).map { index in
            let (x, y) = (index % width - width / 2, index / width - height / 2)
            return UInt8(truncatingIfNeeded: (x * x + y * y) / 64)
        }
        return Image(width: width, height: height, pixels: pixels)
    }

    /// An effect that is async, and cannot fail.
    @concurrent func inverted() async -> Image {
        Image(width: width, height: height, pixels: pixels.map { 255 - $0 })
    }
}

/// An encoder that is async, and can fail. It writes the Portable Gray Map format.
struct PGMEncoder {
    struct EmptyImage: Error {}

    @concurrent func encode(_ image: Image) async throws -> Data {
        guard !image.pixels.isEmpty else { throw EmptyImage() }
        return Data("P5\n\(image.width) \(image.height)\n255\n".utf8) + image.pixels
    }
}
