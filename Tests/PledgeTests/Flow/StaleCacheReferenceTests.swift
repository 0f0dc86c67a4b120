import PledgeAsync
import PledgeTesting
import TestSupport
import Testing

/// The rules of a cache with stale spans, in whole seconds. A load gives its own number, which decides its lifetime.
private struct Reference {
    struct Load {
        let key: Int
        let isRefresh: Bool
        var callers: Set<Int>
    }

    let whileRevalidating: Int, ifError: Int
    var now = 0
    var kept: [Int: (value: Int, expiry: Int)] = [:]
    var pauseEnds: [Int: Int] = [:]
    var loads: [Int: Load] = [:]
    var current: [Int: Int] = [:]
    var fates: [Fate] = []
    var started: [Int] = []
    var stopped: [Int] = []
    var reportCount = 0

    static func lifetime(of value: Int) -> Int { 1 + value % 3 }

    func value(for key: Int, grace: Int = 0) -> Int? { kept[key].flatMap { now < $0.expiry + grace ? $0.value : nil } }

    mutating func ask(for key: Int) {
        let caller = fates.count
        let isPaused =
            now < pauseEnds[key, default: 0] && value(for: key, grace: max(whileRevalidating, ifError)) != nil
        let usable = isPaused ? kept[key]?.value : value(for: key, grace: whileRevalidating)
        fates.append(usable.map(Fate.value) ?? .pending)
        guard value(for: key) == nil, !isPaused else { return }
        if usable == nil, let id = current[key], loads[id]?.isRefresh == true {
            loads[id] = nil
            current[key] = nil
            stopped.append(id)
        }
        if current[key] == nil {
            current[key] = caller
            loads[caller] = Load(key: key, isRefresh: usable != nil, callers: [])
            started.append(caller)
        }
        if usable == nil, let id = current[key] { loads[id]?.callers.insert(caller) }
    }

    mutating func end(_ id: Int, succeeds: Bool) {
        guard let load = loads.removeValue(forKey: id) else { return }
        let isCurrent = current[load.key] == id
        if isCurrent {
            current[load.key] = nil
            if succeeds { keep(id, for: load.key) } else { pauseEnds[load.key] = now + 1 }
        }
        let fallback = !isCurrent || ifError == 0 ? nil : value(for: load.key, grace: ifError)
        for caller in load.callers { fates[caller] = succeeds ? .value(id) : fallback.map(Fate.value) ?? .failed }
        if !succeeds, isCurrent, load.isRefresh { reportCount += 1 }
    }

    mutating func cancel(_ caller: Int) {
        guard let (id, load) = loads.first(where: { $0.value.callers.contains(caller) }) else { return }
        fates[caller] = .cancelled
        loads[id]?.callers.remove(caller)
        guard load.callers == [caller], !load.isRefresh else { return }
        loads[id] = nil
        stopped.append(id)
        if current[load.key] == id { current[load.key] = nil }
    }

    mutating func set(_ value: Int, for key: Int) {
        current[key] = nil
        keep(value, for: key)
    }

    mutating func invalidate(_ key: Int) {
        kept[key] = nil
        current[key] = nil
    }

    private mutating func keep(_ value: Int, for key: Int) {
        pauseEnds[key] = nil
        kept[key] = (value, now + Reference.lifetime(of: value))
    }
}

@Suite(.strict, .synchronous, .timeLimit(.minutes(5))) struct StaleCacheReferenceTests {
    @available(macOS 15, *)
    @Test(arguments: 0..<36 as Range<UInt64>) func aCacheGivesWhatTheReferenceGives(seed: UInt64) async {
        var model = Reference(whileRevalidating: Int(seed % 3), ifError: Int(seed / 3 % 3) * 3)
        let reports = await Reports.during {
            await withVirtualTime { clock in await play(&model, seed: seed, on: clock) }
        }
        #expect(reports.map(\.kind) == Array(repeating: .refreshFailed, count: model.reportCount))
    }

    @available(macOS 15, *)
    private func play(_ model: inout Reference, seed: UInt64, on clock: VirtualClock) async {
        var random = SeededGenerator(seed: seed)
        let cache = PromiseCache<Int, Int>(
            staleWhileRevalidate: .seconds(model.whileRevalidating), staleIfError: .seconds(model.ifError),
            lifetimeOf: { .seconds(Reference.lifetime(of: $0)) })
        let shop = Workshop()
        var calls: [Call<Int>] = []
        for step in 0..<120 {
            let key = random.below(2)
            switch (random.below(20), model.loads.keys.sorted().randomElement(using: &random)) {
            case (0...2, let id?):
                shop.finish(id)
                model.end(id, succeeds: true)
            case (3...5, let id?):
                shop.fail(id)
                model.end(id, succeeds: false)
            case (6, let id?):
                guard let caller = model.loads[id]?.callers.min() else { break }
                calls[caller].cancel()
                model.cancel(caller)
            case (7...10, _):
                await clock.advance(by: .seconds(1))
                model.now += 1
            case (11, _):
                cache.set(1_000 + step, for: key)
                model.set(1_000 + step, for: key)
            case (12, _) where step % 2 == 0:
                cache.invalidate(key)
                model.invalidate(key)
            case (12, _):
                cache.invalidateAll()
                for key in 0..<2 { model.invalidate(key) }
            default:
                let id = calls.count
                calls.append(await clock.ask(Face.allCases[random.below(2)], cache, for: key) { shop.start(id) })
                model.ask(for: key)
            }
            await clock.advance(by: .zero)
            guard calls.map(Fate.init(of:)) == model.fates, shop.started == model.started,
                shop.stopped == model.stopped, cache.peek(key) == model.value(for: key)
            else {
                Issue.record("step \(step): started \(shop.started) with \(calls.map(Fate.init(of:))), not \(model)")
                break
            }
        }
        await clock.perform { for id in shop.started { shop.finish(id) } }
        #expect(!calls.contains { $0.isPending })
    }
}
