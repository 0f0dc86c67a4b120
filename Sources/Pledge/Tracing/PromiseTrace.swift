/// What a pending promise is waiting for, or where a rejected one's error came from.
///
/// ```text
/// "load feed" (App/FeedModel.swift:31) is waiting for
///   timeout (App/FeedModel.swift:31), with 48 s left
///   when, input 2 of 3 (App/API.swift:58)
///   a resolver that has not been called (App/ImageStore.swift:77)
/// ```
///
/// A trace is a snapshot of places, names, queues' keys and kinds of operator. It holds no value, no error and no part of
/// the chain. A long one leaves out its middle, and says so.
public struct PromiseTrace: Sendable, Equatable {
    /// One line of a trace.
    public struct Frame: Sendable, Equatable, CustomStringConvertible {
        /// What the frame stands for: the name of an operator or a combinator, such as `"map"`, `"when"` or
        /// `"timeout"`, or else `"resolver"`, `"handler"`, `"ring"`, `"omission"`, or `"chain"` for one that is only
        /// passed through.
        public let kind: String

        /// The name from `named`, or a resolver's own account of its work.
        public let name: String?

        /// The file of the call. An omission has none.
        public let file: String

        /// The line in ``file``.
        public let line: UInt

        /// The frame in words.
        public let description: String
    }

    enum State {
        case pending, fulfilled, rejected, cancelled
    }

    private let state: State

    /// For a pending promise, the path from its own chain up to what it waits for. For a rejected one, what failed and
    /// then each chain that the error has passed. Empty if it was fulfilled or cancelled.
    public let frames: [Frame]

    package var isPending: Bool { state == .pending }

    init(_ state: State, frames: [Frame]) {
        self.state = state
        self.frames = frames
    }

    /// Inside `catch`, `recover`, `tap` and the log handler, the trace of the error or report at hand. Else `nil`.
    public static var current: PromiseTrace? {
        switch ThreadState.current.subject {
        case let rejection as Rejection: rejection.trace
        case let report as LogEvent.Subject: report.trace
        default: nil
        }
    }

    /// Under the watch, a trace for each chain that is pending now, the oldest first. Otherwise none.
    public static var pending: [PromiseTrace] {
        Watch.graph.ends.compactMap { box in
            let trace = PendingPath.trace(of: box)
            return box.isSealed ? nil : trace
        }
    }
}

extension PromiseTrace: CustomStringConvertible {
    /// The trace in words, a frame to a line.
    public var description: String {
        let first = frames.first?.description ?? ""
        let rest = frames.dropFirst().map { "\n  \($0)" }.joined()
        return switch state {
        case .pending: "\(first) is waiting for\(rest)"
        case .rejected: "the error came from \(first)\(rest.isEmpty ? "" : ", and passed")\(rest)"
        case .fulfilled: "the promise is fulfilled"
        case .cancelled: "the promise was cancelled"
        }
    }
}

extension PromiseTrace.Frame {
    static var omission: Self { Self(kind: "omission", name: nil, file: "", line: 0, description: "(more, left out)") }

    /// A frame that reads `text`, its place, and `remark`.
    init(_ kind: String, _ text: String, name: String? = nil, at origin: Origin, remark: String? = nil) {
        let place = origin.isInLibrary ? "" : " (\(origin.file.onOneLine):\(origin.line))"
        let description = text + place + (remark.map { ", \($0)" } ?? "")
        self.init(kind: kind, name: name, file: origin.file, line: origin.line, description: description)
    }

    /// The frame of a chain that is passed at the box from `origin`.
    static func chain(at origin: Origin) -> Self { Self("chain", origin.title, at: origin) }

    static func name(_ label: Label) -> Self {
        Self("chain", "\"\(label.name.onOneLine)\"", name: label.name, at: label.origin)
    }

    /// The frame of the operator or resolver that made the box from `origin`, with its own account of itself if any.
    static func step(at origin: Origin, called text: String?, otherwise: String = "a promise", remark: String? = nil)
        -> Self
    {
        origin.verb == .promise
            ? Self("resolver", text?.onOneLine ?? otherwise, name: text, at: origin, remark: remark)
            : Self(origin.verb.rawValue, text ?? origin.title, at: origin)
    }
}

extension String {
    /// A user's text as a trace shows it: cut short, and with no line break by which to pass for another frame.
    var onOneLine: String {
        let limit = 300
        let breaks: [Unicode.GeneralCategory] = [.control, .lineSeparator, .paragraphSeparator]
        let shown = unicodeScalars.prefix(limit).map {
            breaks.contains($0.properties.generalCategory) ? $0.escaped(asASCII: true) : String($0)
        }
        return shown.joined() + (unicodeScalars.dropFirst(limit).isEmpty ? "" : "…")
    }
}
