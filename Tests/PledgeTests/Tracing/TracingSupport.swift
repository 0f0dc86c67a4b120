import Pledge

extension PromiseTrace {
    var kinds: [String] { frames.map(\.kind) }

    var names: [String] { frames.compactMap(\.name) }

    /// The description, with each place in the calling file as its distance in lines from `start`, as in `(+2)`.
    func text(from start: UInt, file: String = #fileID) -> String {
        frames.filter { $0.file == file }.reduce(description) { text, frame in
            text.split(separator: "(\(file):\(frame.line))", omittingEmptySubsequences: false)
                .joined(separator: "(+\(Int(frame.line) - Int(start)))")
        }
    }
}

/// Something done to a promise that keeps its value's type, named for a test's output.
struct Passage: Sendable, CustomStringConvertible {
    let description: String
    let apply: @Sendable (Promise<Int>) -> Promise<Int>

    init(_ description: String, _ apply: @escaping @Sendable (Promise<Int>) -> Promise<Int>) {
        (self.description, self.apply) = (description, apply)
    }
}

private func adopting(_ work: Promise<Int>) -> Promise<Int> { Promise { $0.adopt(work) } }

extension Passage {
    /// Every way by which an error, or a wait, passes from one promise to another. Use them under a `nil` dispatcher.
    static let all: [Passage] = [
        Passage("map") { $0.map { $0 } },
        Passage("compactMap") { $0.compactMap { $0 } },
        Passage("asVoid") { $0.asVoid().map { 0 } },
        Passage("then") { $0.then { Promise.value($0) } },
        Passage("done") { $0.done { _ in }.map { 0 } },
        Passage("get") { $0.get { _ in } },
        Passage("tap") { $0.tap { _ in } },
        Passage("ensure") { $0.ensure {} },
        Passage("ensureThen") { $0.ensureThen { Guarantee() } },
        Passage("recover that throws again") { $0.recover { error -> Promise<Int> in throw error } },
        Passage("recover that rejects again") { $0.recover { Promise<Int>(error: $0) } },
        Passage("recover(only:)") { $0.recover(only: PromiseError.timedOut) { _ in Promise.value(0) } },
        Passage("catch(only:)") { $0.catch(only: PromiseError.self) { _ in }.map { 0 } },
        Passage("mapValues") { $0.map { [$0] }.mapValues { $0 }.firstValue },
        Passage("branch") { $0.branch() },
        Passage("shielded") { $0.shielded() },
        Passage("delay") { $0.delay(.seconds(0)) },
        Passage("timeout") { $0.timeout(.seconds(3_600)) },
        Passage("firstly") { work in firstly { work } },
        Passage("returned from then") { work in Promise().then { work } },
        Passage("returned from recover") { work in Promise(error: PromiseError.badInput).recover { _ in work } },
        Passage("Resolver.adopt", adopting),
        Passage("when of an array") { when(fulfilled: [Promise.value(0), $0]).lastValue },
        Passage("when of a tuple") { when(fulfilled: Promise.value(""), $0).map { $1 } },
        Passage("when(concurrently:)") { work in when(fulfilled: [0], concurrently: 1) { _ in work }.firstValue },
        Passage("thenMap") { work in Promise.value([0]).thenMap { _ in work }.firstValue },
        Passage("race") { race([$0, .never]) },
        Passage("retry") { work in retry(attempts: 2, backoff: .atOnce) { work } },
        Passage("SingleFlight") { work in SingleFlight<Int, Int>().run(0) { work } },
        Passage("PromiseCache") { work in PromiseCache<Int, Int>(lifetime: .seconds(1), capacity: 1).run(0) { work } },
        Passage("PromiseQueue") { work in PromiseQueue(concurrently: 1).run { work } },
        Passage("withCancellationScope") { work in withCancellationScope { _ in work } },
        Passage("withResource") { work in withResource(acquire: { Promise() }, release: { Guarantee() }) { work } },
    ]
}
