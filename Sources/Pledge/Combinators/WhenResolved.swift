/// Waits for every input to settle, and gives a guarantee of their results in order.
///
/// An input that is rejected or cancelled gives a `.failure`, which counts as handled. Cancelling a later step cancels
/// the inputs, unless something else consumes or keeps the guarantee.
@inlinable
public func when<U: Thenable>(
    resolved thenables: [U], file: StaticString = #fileID, line: UInt = #line
) -> Guarantee<[Result<U.T, any Error>]> {
    var inputs = Inputs(count: thenables.count)
    let boxes = thenables.map { inputs.add($0) }
    return inputs.allResolved(origin: Origin(.whenResolved, file: file, line: line)) { boxes.map { $0.settledResult } }
}

/// Waits for promises of one type to settle, and gives a guarantee of the array of their results.
public func when<T>(
    resolved promises: Promise<T>..., file: StaticString = #fileID, line: UInt = #line
) -> Guarantee<[Result<T, any Error>]> {
    when(resolved: promises, file: file, line: line)
}

/// Waits for inputs of mixed types to settle, and gives a guarantee of the tuple of their results.
@_disfavoredOverload
public func when<each U: Thenable>(
    resolved thenables: repeat each U, file: StaticString = #fileID, line: UInt = #line
) -> Guarantee<(repeat Result<(each U).T, any Error>)> {
    var inputs = Inputs()
    let boxes = (repeat inputs.add(each thenables))
    return inputs.allResolved(origin: Origin(.whenResolved, file: file, line: line)) {
        (repeat (each boxes).settledResult)
    }
}

extension Inputs {
    @inlinable
    func allResolved<T>(origin: Origin, results: @escaping @Sendable () -> T) -> Guarantee<T> {
        Guarantee(
            wrapping: all(failsFast: false, losers: .keepRunning, origin: origin, values: results))
    }
}
