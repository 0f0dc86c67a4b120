/// What keeps a box from being marked as cancelled.
@usableFromInline
enum Shield {
    case none

    /// A guarantee's: nothing marks it while it is *in hand*, as long as its object lives, or if its work cannot be stopped.
    case whileInHand

    /// That of `shielded()`.
    case always
}

/// Who still wants the outcome of a pending box, and who can still reach the box. The box's lock guards it.
struct Interest {
    /// Which consumers have given up their claims.
    private enum Losses {
        case none, some

        /// All of them, the last by being cancelled. That marks the box, unless it is a guarantee: then the cancellation
        /// is put off until the guarantee is dropped, and a new consumer calls it off.
        case all
    }

    /// How many links want the outcome.
    private var claims: Int32 = 0

    /// The *ways* by which a user can still reach the box: its promise, and each link to a box that can be reached.
    private var ways: Int32 = 1
    private var losses: Losses = .none
    private(set) var hasPromise: Bool = true
    var shield: Shield = .none

    /// Whether an error would matter to anyone, and so must be handled or reported.
    var isWanted: Bool { claims > 0 || losses == .none }

    /// Whether the last consumer was cancelled, and no other can come.
    var isDeserted: Bool { losses == .all && !hasPromise }

    var isUnreachable: Bool { ways == 0 }

    func allowsMarking(of work: Upstream) -> Bool {
        shield == .none || (shield == .whileInHand && !hasPromise && work.canBeStopped)
    }

    mutating func addClaim() {
        claims += 1
    }

    mutating func removeClaim() {
        claims -= 1
        assert(claims >= 0)
    }

    /// A consumer of an open box leaves. Returns whether that cancels the box, now or when it is no longer in hand.
    mutating func loseConsumer(cancelling: Bool) -> Bool {
        removeClaim()
        losses = cancelling && claims == 0 && shield != .always ? .all : .some
        return losses == .all
    }

    /// Notes that a consumer has come, and returns whether all before it had left.
    @discardableResult
    mutating func regainConsumer() -> Bool {
        guard losses == .all else { return false }
        losses = .some
        return true
    }

    mutating func forgetLosses() {
        losses = .none
    }

    mutating func addWay() {
        ways += 1
    }

    mutating func removeWay(isPromise: Bool) {
        if isPromise { hasPromise = false }
        ways -= 1
        assert(ways >= 0)
    }
}
