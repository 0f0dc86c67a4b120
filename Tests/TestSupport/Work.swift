import Pledge

/// A pending promise with its resolver, which notes whether its work was told to stop.
package struct Work<Value: Sendable>: Sendable {
    package let promise: Promise<Value>
    package let resolver: Resolver<Value>
    private let stops = Recorder<Void>()

    package init(_: Value.Type = Value.self, file: StaticString = #fileID, line: UInt = #line) {
        (promise, resolver) = Promise<Value>.pending(file: file, line: line)
        resolver.onCancel { [stops] in stops.record(()) }
    }

    /// How many times the cancellation hook has run.
    package var stopCount: Int { stops.count }

    /// Suspends until the cancellation hook has run.
    package func untilStopped() async {
        await stops.elements(awaiting: 1)
    }
}
