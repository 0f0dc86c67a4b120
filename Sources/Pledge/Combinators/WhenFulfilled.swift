/// Waits for every input, and gives a promise of their values in order. No inputs give an empty array.
///
/// The first rejection rejects the result at once, and `losers` says what becomes of the other inputs. Cancelling the
/// result cancels every input that has no other consumer.
@inlinable
public func when<U: Thenable>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<[U.T]> {
    allValues(of: thenables, losers: losers, origin: Origin(file: file, line: line))
}

/// Waits for every input of an array that has no values to give. Rejection and cancellation are as for other arrays.
public func when<U: Thenable<Void>>(
    fulfilled thenables: [U], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<Void> {
    var inputs = Inputs()
    for thenable in thenables { _ = inputs.add(thenable) }
    return inputs.allFulfilled(losers: losers, origin: Origin(file: file, line: line)) {}
}

// The next two overloads rank equally, and the first wins only as the more specific. Disfavouring the second would let
// the compiler turn `when(fulfilled: a.map { $0 + 1 }, b.map { $0 + 1 })` into a join of `Void`s, and drop the values.

/// Waits for inputs that have no values to give. Rejection and cancellation are as for an array.
public func when(
    fulfilled thenables: any Thenable<Void>..., losers: Losers = .keepRunning, file: StaticString = #fileID,
    line: UInt = #line
) -> Promise<Void> {
    when(fulfilled: thenables.map { $0.asPromise() }, losers: losers, file: file, line: line)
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
    return inputs.allFulfilled(losers: losers, origin: Origin(file: file, line: line)) { () throws(Rejection) in
        (repeat try (each boxes).settledOutcome.get())
    }
}

@inlinable
func allValues<U: Thenable>(of thenables: [U], losers: Losers, origin: Origin) -> Promise<[U.T]> {
    var inputs = Inputs()
    let boxes = thenables.map { inputs.add($0) }
    return inputs.allFulfilled(losers: losers, origin: origin) { () throws(Rejection) in
        try boxes.map { (box) throws(Rejection) in try box.settledOutcome.get() }
    }
}

extension Inputs {
    @usableFromInline
    func allFulfilled<T>(
        losers: Losers, origin: Origin, values: @escaping @Sendable () throws(Rejection) -> T
    ) -> Promise<T> {
        join(losers: losers, origin: origin, until: { $0.rejection != nil }) { decider in
            decider?.rejection.map(Outcome.failure) ?? Outcome(catching: values)
        }
    }
}
