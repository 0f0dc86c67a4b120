/// The place in a user's code where a chain began. Every box has one, so it is kept to twelve bytes.
@usableFromInline
struct Origin: @unchecked Sendable {  // Sound: a static string's text is constant, and lives for ever.
    private let text: UnsafePointer<UInt8>?
    private let lineNumber: UInt32

    @usableFromInline
    init(file: StaticString, line: UInt) {
        text = file.hasPointerRepresentation ? file.utf8Start : nil
        lineNumber = UInt32(clamping: line)
    }

    var file: String { text.map(String.init(cString:)) ?? "" }

    var line: UInt { UInt(lineNumber) }
}
