/// Waits for every input, and gives a promise of their values in order. No inputs give an empty array.
///
/// The first rejection rejects the result at once, and `losers` says what becomes of the other inputs. Cancelling the
/// result cancels every input that has no other consumer.
@inlinable
public func when<U: Thenable>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<[U.T]> {
    allValues(of: thenables, losers: losers, origin: Origin(.when, file: file, line: line))
}

/// Waits for every input of an array that has no values to give. Rejection and cancellation are as for other arrays.
@inlinable
public func when<U: Thenable<Void>>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<Void> {
    var inputs = Inputs(count: thenables.count)
    for thenable in thenables { _ = inputs.add(thenable) }
    return inputs.all(failsFast: true, losers: losers, origin: Origin(.when, file: file, line: line)) {}
}

// The next three overloads rank equally, and one wins only as the more specific. Disfavouring the last would let
// the compiler turn `when(fulfilled: a.map { $0 + 1 }, b.map { $0 + 1 })` into a join of `Void`s, and drop the values.

/// Waits for inputs that have no values to give. Rejection and cancellation are as for an array.
@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
public func when(
    fulfilled thenables: any Thenable<Void>..., losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<Void> {
    when(fulfilled: thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
}

/// Waits for promises that have no values to give, on every system.
public func when(
    fulfilled promises: Promise<Void>..., losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<Void> {
    when(fulfilled: promises, losers: losers, file: file, line: line)
}

/// Waits for inputs of any types, and gives a promise of the tuple of their values.
///
/// ```swift
/// when(fulfilled: loadUser(), loadPosts()).done { user, posts in show(user, posts) }
/// ```
///
/// Rejection and cancellation are as for an array.
public func when<each U: Thenable>(
    fulfilled thenables: repeat each U, losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<(repeat (each U).T)> {
    tuple(of: repeat each thenables, losers: losers, file: file, line: line)
}

func tuple<each U: Thenable>(
    of thenables: repeat each U, losers: Losers, file: StaticString, line: UInt
) -> Promise<(repeat (each U).T)> {
    var inputs = Inputs()
    let boxes = (repeat inputs.add(each thenables))
    return inputs.all(failsFast: true, losers: losers, origin: Origin(.when, file: file, line: line)) {
        (repeat (each boxes).settledValue)
    }
}

@inlinable
func allValues<U: Thenable>(of thenables: [U], losers: Losers, origin: Origin) -> Promise<[U.T]> {
    var inputs = Inputs(count: thenables.count)
    let boxes = thenables.map { inputs.add($0) }
    return inputs.all(failsFast: true, losers: losers, origin: origin) { boxes.map { $0.settledValue } }
}
