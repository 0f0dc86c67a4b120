/// Gives a promise that settles as the first input to settle does. No inputs reject with ``PromiseError/badInput``.
///
/// An abandoned input drops out, unless all do. `losers` says what becomes of the other inputs. Cancelling the result
/// cancels every input that has no other consumer.
public func race<U: Thenable>(
    _ thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<U.T> {
    first(of: thenables, losers: losers, origin: Origin(file: file, line: line)) { $0.rejection?.isAbandonment != true }
}

/// Races promises and guarantees of one value type, as for an array.
public func race<T>(
    _ thenables: any Thenable<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<T> {
    race(thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
}

/// Gives a guarantee of the first value to arrive.
public func race<T>(_ first: Guarantee<T>, _ others: Guarantee<T>...) -> Guarantee<T> {
    Guarantee(shielding: race([first] + others))
}

/// Gives a promise of the first value to arrive, passing over rejections.
///
/// If every input is rejected, so is the result, with ``PromiseError/noWinner(_:)``. Otherwise this is like `race`.
public func race<U: Thenable>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<U.T> {
    first(of: thenables, losers: losers, origin: Origin(file: file, line: line)) { $0.rejection == nil }
}

/// Gives a promise of the first value to arrive, as for an array.
public func race<T>(
    fulfilled thenables: any Thenable<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<T> {
    race(fulfilled: thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
}

/// A promise that settles as the first input that `wins` does.
func first<U: Thenable>(
    of thenables: [U], losers: Losers, origin: Origin, that wins: @escaping @Sendable (Outcome<Void>) -> Bool
) -> Promise<U.T> {
    if thenables.isEmpty { return Promise(error: PromiseError.badInput, origin: origin) }
    var inputs = Inputs()
    let boxes = thenables.map { inputs.add($0) }
    return inputs.join(losers: losers, origin: origin, until: wins) { decider in
        if let winner = boxes.first(where: { $0 === decider }) { return winner.settledOutcome }
        let rejections = boxes.compactMap(\.settledOutcome.rejection)
        if rejections.allSatisfy(\.isAbandonment) { return .failure(.abandonment) }
        let failure = Rejection(PromiseError.noWinner(rejections.map(\.error)), from: origin)
        failure.excuse()  // The join passes on a renewed one.
        return .failure(failure)
    }
}
