import PledgeSignals

struct Failure: Error {}

/// Makes a promise, builds on it, fulfils it with 1, and adds up the values that come out.
@inline(__always)
private func requests(_ count: Int, _ build: (Promise<Int>) -> Promise<Int>) -> Int {
    tallying(count) { tally in
        let (promise, resolver) = Promise<Int>.pending()
        let end = build(promise)
        resolver.fulfill(1)
        tally.add(end.value ?? 0)
    }
}

@MainActor private func requestsOnTheMainActor(_ count: Int) async -> Int {
    let tally = Tally()
    for _ in 0..<count {
        await withUnsafeContinuation { (next: UnsafeContinuation<Void, Never>) in
            let (promise, resolver) = Promise<Int>.pending()
            firstly { promise }
                .then { Promise.value($0 + 1) }
                .map { $0 - 1 }
                .done { tally.add($0) }
                .catch { _ in tally.add(-1) }
                .finally { next.resume() }
            resolver.fulfill(1)
        }
    }
    return tally.value
}

/// An item is a short chain from its making to its end. Handlers have `on: nil`, unless the name says where they run.
let requestWorkloads = [
    Workload("make, pipe, fulfil", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<Int>.pending()
            promise.pipe { tally.add((try? $0.get()) ?? 0) }
            resolver.fulfill(1)
        }
    },
    Workload("make, done, fulfil", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<Int>.pending()
            _ = promise.done(on: nil) { tally.add($0) }
            resolver.fulfill(1)
        }
    },
    Workload("make, firstly, then, map, done, catch, finally, fulfil", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<Int>.pending()
            firstly { promise }
                .then(on: nil) { Promise.value($0 + 1) }
                .map(on: nil) { $0 + 1 }
                .done(on: nil) { tally.add($0) }
                .catch(on: nil) { _ in tally.add(-1) }
                .finally(on: nil) { tally.add(-2) }
            resolver.fulfill(1)
        }
    },
    Workload("that whole request on the main actor", against: "main queue hop") { count in
        awaitTask { await requestsOnTheMainActor(count) }
    },
    Workload("make, map, catch, reject", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<Int>.pending()
            promise.map(on: nil) { $0 + 1 }.catch(on: nil) { _ in tally.add(1) }
            resolver.reject(Failure())
        }
    },
    Workload("make, onCancel, map, ensure, cancel", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<Int>.pending()
            resolver.onCancel { tally.add(2) }
            let end = promise.map(on: nil) { $0 + 1 }.ensure(on: nil) { tally.add(-1) }
            withExtendedLifetime(resolver) { end.cancel() }
        }
    },
    Workload("timeout on work that ends first", against: bareHop) { requests($0) { $0.timeout(.seconds(3_600)) } },
    Workload("then that returns pending work", against: bareHop) { count in
        requests(count) { work in Promise().then(on: nil) { work } }
    },
    Workload("when of two", against: bareHop) { count in
        requests(count) { when(fulfilled: $0, Promise.value(0)).map(on: nil) { $0 + $1 } }
    },
    Workload("race of two", against: bareHop) { requests($0) { race([$0, .never]) } },
    Workload("retry whose second attempt succeeds", against: bareHop) { count in
        requests(count) { work in
            let attempts = Tally()
            return retry(attempts: 2, backoff: .constant(.seconds(0)), on: nil) {
                attempts.add(1)
                return attempts.value == 1 ? Promise(error: Failure()) : work
            }
        }
    },
    Workload("a SingleFlight run", against: bareHop) { count in
        let flight = SingleFlight<Int, Int>()
        return requests(count) { work in flight.run(0) { work } }
    },
    Workload("a chain in a CancellationScope", against: bareHop) { count in
        let scope = CancellationScope()
        return requests(count) { $0.cancelled(with: scope) }
    },
    Workload("mapValues and filterValues of four", against: bareHop) { count in
        tallying(count) { tally in
            let (promise, resolver) = Promise<[Int]>.pending()
            let end = promise.mapValues(on: nil) { $0 + 1 }.filterValues(on: nil) { $0 > 4 }
            resolver.fulfill([1, 2, 3, 4])
            tally.add(end.value?.count ?? 0)
        }
    },
    Workload("async() of a queued promise", against: "continuation", isSteady: false) { count in
        awaitTask {
            var sum = 0
            for _ in 0..<count { sum += try await Promise { seal in serialQueue.async { seal.fulfill(1) } }.async() }
            return sum
        }
    },
    Workload("a signal's value through map to a subscriber", against: bareHop) { count in
        let (signal, sink) = Signal<Int>.withSink()
        let tally = Tally()
        let subscription = signal.map { $0 + 1 }.subscribe(on: nil) { tally.add($0) }
        for _ in 0..<count { sink.send(0) }
        subscription.dispose()
        return tally.value
    },
]
