/// What made a box, as a trace calls it.
@usableFromInline
package enum Verb: String, Sendable {
    case promise, never, after, firstly, branch, shielded
    case map, compactMap, decode, asVoid, then, done, get, tap, delay
    case recover, mapError, `catch`, ensure, ensureThen, finally
    case when, race, timeout, retry
    case whenResolved = "when(resolved:)"

    /// Whether the box takes its outcome from the step before it alone. Traces leave such steps out.
    var continuesChain: Bool { [.branch, .shielded, .timeout, .delay, .ensureThen].contains(self) }
}

/// The call in a user's code that made a box. Every box has one, so it is kept small.
@usableFromInline
package struct Origin: @unchecked Sendable {  // Sound: a static string's text is constant, and lives for ever.
    private static let modules: [Substring] = [
        "Pledge", "PledgeAsync", "PledgeAdapters", "PledgeSignals", "PledgeTesting", "PledgeApple", "PledgeCompat",
    ]

    private let text: UnsafePointer<UInt8>?
    private let lineNumber: UInt32
    private(set) var verb: Verb

    @usableFromInline
    package init(_ verb: Verb = .promise, file: StaticString, line: UInt) {
        text = file.hasPointerRepresentation ? file.utf8Start : nil
        lineNumber = UInt32(clamping: line)
        self.verb = verb
    }

    var file: String { text.map(String.init(cString:)) ?? "" }

    var line: UInt { UInt(lineNumber) }

    /// Whether the call takes no `file:`, as with `Promise.never`, and so has no place in a user's code.
    var isInLibrary: Bool { Origin.modules.contains(file.prefix { $0 != "/" }) }

    var title: String { verb == .promise ? "a chain" : verb.rawValue }

    /// The same place, for another box that the call needs.
    @usableFromInline
    func with(_ verb: Verb) -> Origin {
        var other = self
        other.verb = verb
        return other
    }

    func isSamePlace(as other: Origin) -> Bool {
        text == other.text && lineNumber == other.lineNumber
    }
}
