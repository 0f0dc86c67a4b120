import Dispatch

/// Gives a guarantee that is fulfilled after `duration`.
///
/// A duration of zero or less ends as soon as possible. One of a century or more never ends, as ``Promise/never``.
public func after(_ duration: Duration, file: StaticString = #fileID, line: UInt = #line) -> Guarantee<Void> {
    Guarantee(shielding: timer(duration, origin: Origin(file: file, line: line)) { $0.fulfill_() })
}

/// Gives a guarantee that is fulfilled after `seconds`. NaN counts as zero, and infinity never ends.
public func after(seconds: Double, file: StaticString = #fileID, line: UInt = #line) -> Guarantee<Void> {
    after(Duration(clampingSeconds: seconds), file: file, line: line)
}

/// Gives a guarantee that is fulfilled after `interval`.
@_disfavoredOverload
public func after(_ interval: DispatchTimeInterval, file: StaticString = #fileID, line: UInt = #line) -> Guarantee<Void>
{
    let duration: Duration =
        switch interval {
        case .seconds(let count): .seconds(count)
        case .milliseconds(let count): .milliseconds(count)
        case .microseconds(let count): .microseconds(count)
        case .nanoseconds(let count): .nanoseconds(count)
        default: .forever
        }
    return after(duration, file: file, line: line)
}

/// A promise that `settle` resolves after `duration`. Cancelling it frees the timer.
func timer<T>(_ duration: Duration, origin: Origin, _ settle: @escaping @Sendable (Resolver<T>) -> Void) -> Promise<T> {
    guard duration < .forever else { return Promise(origin: origin, upstream: .never) }
    let promise = Promise<T>(origin: origin, upstream: .resolver([]))
    // Only a virtual clock drops a timer, when its test ends. That is no fault of the code under test.
    let resolver = Resolver(box: promise.box, reportsAbandonment: false)
    resolver.onCancel(currentTimekeeper.schedule(after: max(duration, .zero)) { settle(resolver) })
    return promise
}
