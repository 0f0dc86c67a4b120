// The terms in which a box keeps its state and answers its callers.
extension AnyBox {
    /// A struct, as making an enum of the atomic word would cost a switch at every read.
    struct Phase: Equatable {
        let rawValue: UInt32

        static var open: Phase { Phase(rawValue: 0) }

        /// Cancelled, and waiting for that to come back down. Any seal makes it `cancelled`.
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

    /// What keeps a box from being marked.
    @usableFromInline
    enum Shield {
        case none

        /// A guarantee's: nothing marks it while the program has it in hand, or if its work cannot be stopped.
        case whileInHand

        /// That of `shielded()`.
        case always
    }

    /// Which of a box's consumers have given up their claims.
    enum Losses {
        case none, some

        /// All of them, the last by being cancelled. That has marked the box, unless it is a guarantee: then the
        /// cancellation is put off until the guarantee is dropped, and a new consumer calls it off.
        case all
    }

    /// A pending box may have a name, and a rejected one has its rejection.
    enum Note {
        case none
        case label(Label)
        case rejection(Rejection)

        var label: Label? { if case .label(let label) = self { label } else { nil } }

        var rejection: Rejection? { if case .rejection(let rejection) = self { rejection } else { nil } }

        @inline(__always)
        func sealed(with rejection: Rejection?) -> Note {
            guard let rejection else { return .none }
            return .rejection(label.map(rejection.named) ?? rejection)
        }
    }

    /// What has become of a link that gave up its claim.
    enum Departure {
        /// The seal will fire it.
        case stays

        /// It is out, and its source carries on. The caller must fire it or drop it.
        case detached

        /// Its claim was the last. It stays, and the caller must pass the source's new mark on to this.
        case marked(Upstream)
    }

    /// What follows from the loss of a hold.
    enum Aftermath {
        case nothing

        /// Nobody can reach the box, so its own hold on this goes too.
        case unreachable(Upstream)

        /// The box is a guarantee that had put off a cancellation, and it is no longer in hand.
        case cancellationIsDue
    }

    /// Where the drainer finds the next links.
    enum NextLinks {
        case slot(Link)
        case list, none
    }
}
