/// Waits for every guarantee, and gives a guarantee of their values in order.
public func when<T>(guarantees: [Guarantee<T>]) -> Guarantee<[T]> {
    Guarantee(shielding: when(fulfilled: guarantees))
}

/// Waits for every guarantee of an array that has no values to give.
public func when(guarantees: [Guarantee<Void>]) -> Guarantee<Void> {
    Guarantee(shielding: when(fulfilled: guarantees))
}

/// Waits for guarantees that have no values to give.
public func when(guarantees: Guarantee<Void>...) -> Guarantee<Void> {
    when(guarantees: guarantees)
}

/// Waits for guarantees of any types, and gives a guarantee of the tuple of their values.
public func when<each T>(guarantees: repeat Guarantee<each T>) -> Guarantee<(repeat each T)> {
    Guarantee(shielding: when(fulfilled: repeat each guarantees))
}

/// Waits for guarantees of one type, and gives a guarantee of their values in order.
public func when<T>(_ guarantees: Guarantee<T>...) -> Guarantee<[T]> {
    when(guarantees: guarantees)
}

/// Waits for guarantees that have no values to give.
public func when(_ guarantees: Guarantee<Void>...) -> Guarantee<Void> {
    when(guarantees: guarantees)
}
