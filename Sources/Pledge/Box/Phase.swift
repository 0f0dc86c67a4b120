/// How far a box has come. It is *pending* while open or marked, and then *sealed* for good.
///
/// A struct, as making an enum of the box's atomic word would cost a switch at every read.
struct Phase: Equatable {
    let rawValue: UInt32

    static var open: Phase { Phase(rawValue: 0) }

    /// Cancelled, and waiting for its work to stop. Any seal makes it `cancelled`.
    static var marked: Phase { Phase(rawValue: 1) }

    static var fulfilled: Phase { Phase(rawValue: 2) }
    static var rejected: Phase { Phase(rawValue: 3) }
    static var cancelled: Phase { Phase(rawValue: 4) }

    /// It can never settle, and nobody can reach it.
    static var discarded: Phase { Phase(rawValue: 5) }

    @inline(__always) var isSealed: Bool { rawValue > Phase.marked.rawValue }
    @inline(__always) var isMarked: Bool { self == .marked || self == .cancelled }
    @inline(__always) var isRejected: Bool { self == .rejected || self == .cancelled }
}
