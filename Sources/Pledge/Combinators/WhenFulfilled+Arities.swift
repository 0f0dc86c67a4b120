// The form for any number of inputs gives the same results as these. With that form alone, Swift 6.3 fails to infer a
// one-line handler that passes part of a value as `Any`, as in `.done { user, posts in print(user.name) }`.

/// Waits for two inputs, and gives a promise of the tuple of their values. Rejection and cancellation are as for an array.
@_disfavoredOverload
public func when<A: Thenable, B: Thenable>(
    fulfilled a: A, _ b: B, losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<(A.T, B.T)> {
    tuple(of: a, b, losers: losers, file: file, line: line)
}

/// Waits for three inputs, and gives a promise of the tuple of their values. Rejection and cancellation are as for an array.
@_disfavoredOverload
public func when<A: Thenable, B: Thenable, C: Thenable>(
    fulfilled a: A, _ b: B, _ c: C, losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<(A.T, B.T, C.T)> {
    tuple(of: a, b, c, losers: losers, file: file, line: line)
}

/// Waits for four inputs, and gives a promise of the tuple of their values. Rejection and cancellation are as for an array.
@_disfavoredOverload
public func when<A: Thenable, B: Thenable, C: Thenable, D: Thenable>(
    fulfilled a: A, _ b: B, _ c: C, _ d: D, losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<(A.T, B.T, C.T, D.T)> {
    tuple(of: a, b, c, d, losers: losers, file: file, line: line)
}

/// Waits for five inputs, and gives a promise of the tuple of their values. Rejection and cancellation are as for an array.
@_disfavoredOverload
public func when<A: Thenable, B: Thenable, C: Thenable, D: Thenable, E: Thenable>(
    fulfilled a: A, _ b: B, _ c: C, _ d: D, _ e: E, losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<(A.T, B.T, C.T, D.T, E.T)> {
    tuple(of: a, b, c, d, e, losers: losers, file: file, line: line)
}
