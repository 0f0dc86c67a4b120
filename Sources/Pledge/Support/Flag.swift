extension Lockable {
    /// The atomic word as a flag that is raised once and stays so.
    @inline(__always) final var isFlagRaised: Bool { atomicWord != 0 }

    /// Reading first keeps threads from fighting over a flag that many raise.
    final func raiseFlag() {
        if !isFlagRaised { atomicWord = 1 }
    }
}
