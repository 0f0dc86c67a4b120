/// Waits for an array of inputs of mixed types, and gives a promise of their values in order.
///
/// Rejection and cancellation are as for other arrays. In Swift 5 mode the result also serves as a `Promise<[Any]>`.
@_disfavoredOverload
@preconcurrency
public func when(
    fulfilled thenables: [any Thenable], losers: Losers = .keepRunning, file: StaticString = #fileID, line: UInt = #line
) -> Promise<[any Sendable]> {
    var inputs = Inputs(count: thenables.count)
    let readers = thenables.map { inputs.addErased($0) }
    return inputs.all(failsFast: true, losers: losers, origin: Origin(.when, file: file, line: line)) {
        readers.map { $0() }
    }
}

extension Inputs {
    /// Adds an input, and returns a function that reads its value once it is fulfilled.
    fileprivate mutating func addErased(_ thenable: some Thenable) -> @Sendable () -> any Sendable {
        let box = add(thenable)
        return { box.settledValue }
    }
}
