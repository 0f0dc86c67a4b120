// A transition of a box fires no link. It answers with one of these, which tells the caller what to do.

/// The first link of a box that has just been sealed, if it has any. Whoever gets one must hand it on to `Drain`.
@usableFromInline
typealias Delivery = Link?

/// What has become of a link that gave up its claim.
enum Departure {
    /// The seal will fire it.
    case stays

    /// It is out, and its source carries on. The caller must fire it or drop it.
    case detached

    /// Its claim was the last. It stays, and the caller must pass the source's new mark on to this.
    case marked(Upstream)
}

/// What follows when a way to reach a box has gone.
enum Aftermath {
    case nothing

    /// Nobody can reach the box, so it is no way to reach this either.
    case unreachable(Upstream)

    /// The box is a guarantee that had put off a cancellation, and it is no longer in hand.
    case cancellationIsDue
}
