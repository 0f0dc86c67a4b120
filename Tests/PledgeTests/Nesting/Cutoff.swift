import PledgeAdapters
import TestSupport

/// A way to give up on piece 0 of a workshop 30 ms after it starts. The piece goes on until the test finishes it.
struct Cutoff: Sendable, CustomStringConvertible {
    let description: String
    let start: @Sendable (Workshop) -> Promise<Int>

    init(_ description: String, _ start: @escaping @Sendable (Workshop) -> Promise<Int>) {
        self.description = description
        self.start = start
    }

    static var delay: Duration { .milliseconds(30) }

    /// A cutoff by a timeout around what `start` makes.
    private static func timeout(of name: String, _ start: @escaping @Sendable (Workshop) -> Promise<Int>) -> Cutoff {
        Cutoff("timeout of \(name)") { start($0).timeout(delay) }
    }

    private static var lateValue: Promise<Int> { Promise.value(7).delay(delay) }

    private static var lateFailure: Promise<Int> { lateValue.then { _ in Promise.failure() } }

    /// Those that cancel the piece or must let it finish, so that the work around them has not ended before it has.
    static let awaited: [Cutoff] = [
        timeout(of: "work") { $0.slowWork() },
        Cutoff("race") { race([$0.slowWork(), lateValue], losers: .cancel) },
        Cutoff("race(fulfilled:)") { race(fulfilled: [$0.slowWork(), lateValue], losers: .cancel) },
        Cutoff("when") { when(fulfilled: [$0.slowWork(), lateFailure], losers: .cancel).firstValue },
        Cutoff("limited when") { shop in
            when(fulfilled: 0..<2, concurrently: 2) { $0 == 0 ? shop.slowWork() : lateFailure }.firstValue
        },
        Cutoff("steps after a timeout") { shop in
            shop.slowWork().timeout(delay).recover { _ in Promise.value(1) }.then { Promise.value($0) }.map { $0 }
        },
        Cutoff("a timeout returned from then") { shop in Promise().then { shop.slowWork().timeout(delay) } },
        Cutoff("a timeout that a resolver adopts") { shop in Promise { $0.adopt(shop.slowWork().timeout(delay)) } },
        Cutoff("a timeout in a when that is fulfilled") { shop in
            when(fulfilled: [shop.slowWork().timeout(delay).recover { _ in Promise.value(1) }]).firstValue
        },
        Cutoff("a timeout in an earlier attempt") { shop in
            retry(attempts: 2, backoff: .atOnce) { shop.started.isEmpty ? shop.slowWork().timeout(delay) : .value(1) }
        },
        timeout(of: "when") { when(fulfilled: $0.slowWork(), Promise<Int>.never).map { first, _ in first } },
        timeout(of: "race") { race([$0.slowWork(), .never]) },
        timeout(of: "a timeout") { $0.slowWork().timeout(.seconds(60)) },
        timeout(of: "thenMap") { shop in Promise.value([0]).thenMap { _ in shop.slowWork() }.firstValue },
        timeout(of: "a recovered guarantee") { Promise($0.slowWork().recover { _ in Guarantee.value(0) }) },
        timeout(of: "when(resolved:)") { Promise(when(resolved: [$0.slowWork()]).map { $0.count }) },
        timeout(of: "a guarantee that cannot stop") { Promise($0.unstoppableWork().map { 0 }) },
        timeout(of: "ensureThen") { shop in Promise<Int>.never.ensureThen { shop.unstoppableWork() } },
        timeout(of: "a release") { shop in
            withResource(acquire: { Promise() }, release: { shop.unstoppableWork() }) { Promise<Int>.never }
        },
        timeout(of: "a queue's job") { shop in PromiseQueue(concurrently: 1).run { shop.slowWork() } },
        timeout(of: "a flight's only caller") { shop in SingleFlight<Int, Int>().run(0) { shop.slowWork() } },
        timeout(of: "a cache's only caller") { shop in PromiseCache<Int, Int>().run(0) { shop.slowWork() } },
        timeout(of: "a scope's member") { shop in
            withCancellationScope { scope in
                shop.slowWork().cancelled(with: scope)
                return Promise<Int>.never
            }
        },
    ]

    /// Those that leave the piece running for its own sake or another's, so that nothing waits for it.
    static let unawaited: [Cutoff] = [
        Cutoff("race") { race([$0.slowWork(), lateValue]) },
        Cutoff("when") { when(fulfilled: [$0.slowWork(), lateFailure]).firstValue },
        Cutoff("limited when") { shop in
            when(fulfilled: 0..<2, concurrently: 2, losers: .keepRunning) { $0 == 0 ? shop.slowWork() : lateFailure }
                .firstValue
        },
        timeout(of: "shielded work") { $0.slowWork().shielded() },
        timeout(of: "work with another consumer") { shop in
            let work = shop.slowWork()
            work.cauterize()
            return work
        },
        timeout(of: "a flight that finishes its work") { shop in
            SingleFlight<Int, Int>(finishesWork: true).run(0) { shop.slowWork() }
        },
    ]
}

extension Workshop {
    /// Starts a piece that goes on after it is told to stop, until it is finished.
    func slowWork(_ id: Int = 0) -> Promise<Int> {
        start(id, lingers: true)
    }

    /// Starts piece 0 behind a guarantee's own `resolve`, which no cancellation can pass.
    func unstoppableWork() -> Guarantee<Void> {
        Guarantee(resolver: { resolve in start(0).pipe { _ in resolve(()) } })
    }
}
