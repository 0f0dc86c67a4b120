// Promises/A+ 1.1 (https://promisesaplus.com), one test for each clause, named by its number.
//
// The specification's `then(onFulfilled, onRejected)` is several operators here. `onFulfilled` is the closure of `then`
// if it returns a thenable, and of `map` or `done` if not. `onRejected` is that of `recover` or `catch`. The `then` of a
// foreign thenable is `pipe(to:)`, and `TypeError` is `PromiseError.returnedSelf`.
//
// Swift's types make these clauses moot:
//
//   2.2.1.1, 2.2.1.2   A handler that is not a function does not compile. Leaving one out is tested as 2.2.1.
//   2.2.5              A closure has no `this`.
//   2.3.3.1, 2.3.3.2   `pipe(to:)` is a method, so there is no property to retrieve, and no getter to throw.
//   2.3.3.3.4 (.1, .2) `pipe(to:)` cannot throw. The same rule is tested for the body of `Promise { seal in }`, which can.
//
// Pledge departs from the specification on purpose in these ways:
//
//   2.2.3.1, 2.2.7.1   `catch` and `recover` skip cancellation unless given `policy: .allErrors`, and a cancelled promise
//                      skips its handlers. The specification has no cancellation.
//   2.2.4              `on: nil` asks for a handler to run inside the call that attached or settled it, and a handler
//                      for another thread does not wait for the caller's stack to unwind.
//   2.2.6              Order holds among handlers that run on the same actor or serial queue.
//   2.3.3.3.1          Types decide what is adopted: a promise that is the *value* of a promise stays a value.

import Pledge
import TestSupport

/// A value or a reason with an identity.
final class Thing: Error {}

/// When a promise settles, relative to the attaching of its handlers.
enum Timing: CaseIterable {
    case before, after
}

/// An event loop that runs only when told to, so that a test can also show what has not happened.
struct EventLoop {
    let queue = ManualDispatcher()

    /// Settles a promise with `result` before or after `attach`, then runs the loop until it is idle.
    @discardableResult
    func run<Output>(
        _ result: Result<Thing, Thing>, _ timing: Timing, attach: (Promise<Thing>) -> Output
    ) -> Output {
        let (promise, resolver) = Promise<Thing>.pending()
        if timing == .before { resolver.resolve(result) }
        let output = attach(promise)
        queue.runAll()
        if timing == .after { resolver.resolve(result) }
        queue.runAll()
        return output
    }

    /// The Promise Resolution Procedure, reached both ways: `x` returned from `onFulfilled`, and from `onRejected`.
    func resolving(with x: some Thenable<Thing>) -> [Promise<Thing>] {
        defer { queue.runAll() }
        return [Promise().then(on: queue) { x }, Promise<Thing>(error: Thing()).recover(on: queue) { _ in x }]
    }
}

/// A thenable from outside Pledge, which calls back when told to, and as often.
final class ForeignThenable: Thenable {
    let callbacks = Recorder<@Sendable (Result<Thing, any Error>) -> Void>()
    private let immediate: [Result<Thing, any Error>]

    /// Makes a thenable that gives each of `immediate` from inside `pipe(to:)`.
    init(giving immediate: [Result<Thing, any Error>] = []) {
        self.immediate = immediate
    }

    var result: Result<Thing, any Error>? { nil }

    func pipe(to body: @escaping @Sendable (Result<Thing, any Error>) -> Void) {
        callbacks.record(body)
        immediate.forEach(body)
    }

    func give(_ result: Result<Thing, any Error>) {
        for callback in callbacks.elements { callback(result) }
    }
}

extension Thenable {
    var reason: Thing? { error as? Thing }
}
