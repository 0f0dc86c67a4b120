import Pledge

/// A pending promise with its resolver, which notes whether its work was told to stop.
public struct Work<Value: Sendable>: Sendable {
    public let promise: Promise<Value>
    public let resolver: Resolver<Value>
    private let stops = Recorder<Void>()

    public init(_: Value.Type = Value.self, file: StaticString = #fileID, line: UInt = #line) {
        (promise, resolver) = Promise<Value>.pending(file: file, line: line)
        resolver.onCancel { [stops] in stops.record(()) }
    }

    /// How many times the cancellation hook has run.
    public var stopCount: Int { stops.count }

    /// Suspends until the cancellation hook has run.
    public func untilStopped() async {
        await stops.elements(awaiting: 1)
    }
}
