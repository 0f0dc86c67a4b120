import PledgeTesting
import TestSupport

/// Numbered pieces of work that end when the test says so.
final class Workshop: Sendable {
    private let resolvers = Locked<[Int: Resolver<Int>]>([:])
    private let starts = Recorder<Int>()
    private let stops = Recorder<Int>()

    var started: [Int] { starts.elements }

    /// The pieces that have been told to stop.
    var stopped: [Int] { stops.elements }

    deinit {
        for resolver in resolvers.withLock({ $0.values }) { resolver.reject(PromiseError.cancelled) }
    }

    /// A piece that `lingers` does not end when it is cancelled, but only when it is finished.
    func start(_ id: Int, lingers: Bool = false) -> Promise<Int> {
        Promise { seal in
            starts.record(id)
            resolvers.withLock { $0[id] = seal }
            (lingers ? seal.onCancelRequest : seal.onCancel)({ [stops] in stops.record(id) })
        }
    }

    /// Fulfils the piece with its number, if it is under way.
    func finish(_ id: Int) {
        resolvers.withLock { $0.removeValue(forKey: id) }?.fulfill(id)
    }

    /// Finishes every piece, and those that start as a result, so that no task is left waiting.
    @available(macOS 15, *)
    func finishAll(under clock: VirtualClock) async {
        while let id = resolvers.withLock({ $0.keys.min() }) { await clock.perform { finish(id) } }
    }

    func fail(_ id: Int) {
        resolvers.withLock { $0.removeValue(forKey: id) }?.reject(TestError(id))
    }
}

/// What has become of a promise, in a form that a reference can predict.
enum Fate: Equatable {
    case pending, cancelled, failed
    case value(Int)

    init(_ promise: Promise<Int>) {
        self.init(promise.result)
    }

    init(_ result: Result<Int, any Error>?) {
        self =
            switch result {
            case nil: .pending
            case .success(let value): .value(value)
            case .failure(let error): error is CancellationError ? .cancelled : .failed
            }
    }
}

extension SeededGenerator {
    mutating func below(_ limit: Int) -> Int { Int.random(in: 0..<limit, using: &self) }
}

/// A task-local that the tests of flow control carry.
enum Caller {
    @TaskLocal static var name = ""

    static func named<Output>(_ name: String, _ body: () -> Output) -> Output {
        conf.carry($name)
        return $name.withValue(name, operation: body)
    }
}
