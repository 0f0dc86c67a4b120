/// Feeds one box from several links. The walks pass through it to its inputs.
@usableFromInline
class Junction: @unchecked Sendable {  // Sound: it has no state, and subclasses guard theirs.
    /// Ends the junction because its box is marked, and returns the links whose claims must be given up.
    func close() -> [Link] { [] }

    /// The links that stop being a way to reach the inputs once the box cannot be reached.
    var releasableLinks: [Link] { [] }
}
