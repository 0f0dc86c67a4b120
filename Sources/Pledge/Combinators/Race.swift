/// Gives a promise that settles as the first input to settle does. No inputs reject with ``PromiseError/badInput``.
///
/// An abandoned input drops out, unless all do. `losers` says what becomes of the other inputs. Cancelling the result
/// cancels every input that has no other consumer.
@inlinable
public func race<U: Thenable>(
    _ thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<U.T> {
    first(of: thenables, anyOutcome: true, losers: losers, origin: Origin(.race, file: file, line: line))
}

/// Races promises and guarantees of one value type, as for an array.
@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
public func race<T>(
    _ thenables: any Thenable<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<T> {
    race(thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
}

/// Gives a promise that settles as the first of `promises` to settle does, on every system.
@_disfavoredOverload
public func race<T>(
    _ promises: Promise<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<T> {
    race(promises, losers: losers, file: file, line: line)
}

/// Gives a guarantee of the first value to arrive.
public func race<T>(_ first: Guarantee<T>, _ others: Guarantee<T>..., file: StaticString = #fileID, line: UInt = #line)
    -> Guarantee<T>
{
    Guarantee(wrapping: race([first] + others, file: file, line: line))
}

/// Gives a promise of the first value to arrive, passing over rejections.
///
/// If every input is rejected, so is the result, with ``PromiseError/noWinner(_:)``. Otherwise this is like `race`.
@inlinable
public func race<U: Thenable>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<U.T> {
    first(of: thenables, anyOutcome: false, losers: losers, origin: Origin(.race, file: file, line: line))
}

/// Gives a promise of the first value to arrive, as for an array.
@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
public func race<T>(
    fulfilled thenables: any Thenable<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<T> {
    race(fulfilled: thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
}

/// Gives a promise of the first value of `promises` to arrive, on every system.
@_disfavoredOverload
public func race<T>(
    fulfilled promises: Promise<T>..., losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<T> {
    race(fulfilled: promises, losers: losers, file: file, line: line)
}

/// A promise that settles as the first input to be fulfilled does, or if `anyOutcome`, the first not to be abandoned.
@inlinable
func first<U: Thenable>(of thenables: [U], anyOutcome: Bool, losers: Losers, origin: Origin) -> Promise<U.T> {
    if thenables.isEmpty {
        return Promise(error: BadArgument("a race has no inputs").reported(at: origin), origin: origin)
    }
    var inputs = Inputs(count: thenables.count)
    for thenable in thenables { _ = inputs.add(thenable) }
    return inputs.join(losers: losers, origin: origin) { input, _ in
        input.isFulfilled || (anyOutcome && input.rejection?.isAbandonment == false)
    } conclude: { [boxes = inputs.boxes] target, winner in
        if winner != nil { return target.settle(asWinner: winner) }
        let rejections = boxes.compactMap { $0.rejection }
        if rejections.allSatisfy({ $0.isAbandonment }) { return target.settle(asWinner: boxes.first) }
        return target.reject(Rejection(PromiseError.noWinner(rejections.map { $0.error }), at: origin))
    }
}
