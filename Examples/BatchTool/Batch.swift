import Foundation
import PledgeAdapters

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// One line of the input: a text, and the server that must answer it.
struct Item: Sendable {
    let number: Int
    let url: URL
    let text: String
}

/// How far a batch has come.
struct Report {
    enum Ending {
        case finished, outOfTime, interrupted
    }

    var answeredCount: Int = 0
    var failures: [(number: Int, error: any Error)] = []
    var ending: Ending = .finished

    var doneCount: Int { answeredCount + failures.count }
}

/// Sends each item to its server, within every limit that the servers have.
struct Batch: Sendable {
    private let requests: PromiseQueue

    init(charactersPerMinute: Int) {
        requests = PromiseQueue(limits: [
            .concurrently(12), .cost(charactersPerMinute, per: .seconds(60)),
            .concurrently(4).perKey, .retryAfter(ceiling: .seconds(60)).perKey,
            .breaker(failures: 5, for: .seconds(30)).perKey,
        ])
    }

    /// Gives `write` the answers in the order of `items`, and gathers the failures. A batch that is cancelled or out of time
    /// stops its requests, and what it has written is a prefix of the whole.
    nonisolated(nonsending) func run(
        _ items: some Sequence<Item>, within deadline: DispatchTimeInterval, write: (String) throws -> Void,
        progress: (Report) -> Void
    ) async throws -> Report {
        var report = Report()
        do {
            try await withTimeout(deadline) {
                try await items.forEach(concurrently: 32, inOrder: true) {
                    ($0.number, await answer(to: $0))
                } then: { number, answer in
                    switch answer {
                    case .success(let text):
                        try write(text)
                        report.answeredCount += 1
                    case .failure(let error):
                        report.failures.append((number, error))
                    }
                    progress(report)
                }
            }
        } catch PromiseError.timedOut {
            report.ending = .outOfTime
        } catch is CancellationError {
            report.ending = .interrupted
        }
        return report
    }

    /// An open breaker is not waited for: every later line would wait with it.
    private func answer(to item: Item) async -> Result<String, any Error> {
        do {
            return .success(
                try await withRetry(attempts: 4, if: { ($0 as? HTTPStatusError)?.isRetriable ?? ($0 is URLError) }) {
                    try await requests.perform(key: item.url.port, cost: item.text.count) {
                        try await withTimeout(.seconds(30)) { try await send(item) }
                    }
                })
        } catch {
            return .failure(error)
        }
    }

    private func send(_ item: Item) async throws -> String {
        let upload = URLSession.shared.uploadTask(.promise, with: URLRequest(url: item.url), from: Data(item.text.utf8))
        return String(decoding: try await upload.validate().async().data, as: UTF8.self)
    }
}
