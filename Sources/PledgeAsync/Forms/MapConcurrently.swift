import Pledge

extension Sequence where Element: Sendable {
    /// Transforms the elements in child tasks, at most `limit` at a time, and returns the results in order.
    ///
    /// ```swift
    /// let receipts = try await parts.map(concurrently: 4) { try await api.put($0) }
    /// ```
    ///
    /// An element is read only when there is a place for it. The first error starts nothing more, cancels the others, and
    /// is thrown once they have returned. A limit below 1 throws `PromiseError.badInput`.
    ///
    /// - Complexity: O(*n*) in the number of elements.
    public func map<Output: Sendable>(
        concurrently limit: Int, file: StaticString = #fileID, line: UInt = #line,
        isolation: isolated (any Actor)? = #isolation, _ transform: @Sendable (Element) async throws -> Output
    ) async throws -> [Output] {
        guard limit >= 1 else { throw PromiseError.badInput }
        try Task.checkCancellation()
        let load = SharedLoad.awaitingCurrentTask
        // Sound: the group waits for its children, and a child releases its closure before it ends.
        return try await withoutActuallyEscaping(transform) { transform in
            try await holdingVirtualTime(on: isolation) {
                try await mapInGroup(limit: limit, on: isolation) { element in
                    load?.setAwaitsCurrentTask(true)
                    defer { load?.setAwaitsCurrentTask(false) }
                    return try await runJob(file: file, line: line) { try await transform(element) }
                }
            }
        }
    }

    private func mapInGroup<Output: Sendable>(
        limit: Int, on isolation: isolated (any Actor)?, _ job: @escaping @Sendable (Element) async throws -> Output
    ) async throws -> [Output] {
        try await withThrowingTaskGroup(of: JobEnding<Output>.self, isolation: isolation) { group in
            // A closure keeps its function's isolation only if it captures that.
            _ = isolation
            var elements = makeIterator()
            var outputs: [Output?] = []
            var endedCount = 0
            var failure: (any Error)?
            var releaseClock = holdVirtualTime()
            while true {
                while failure == nil, outputs.count - endedCount < limit, let element = elements.next() {
                    guard !Task.isCancelled else {
                        failure = CancellationError()
                        break
                    }
                    group.addTask { [index = outputs.count] in await JobEnding(index) { try await job(element) } }
                    outputs.append(nil)
                }
                releaseClock?()
                guard let ending = try await group.next() else { break }
                releaseClock = ending.releaseClock
                endedCount += 1
                do { outputs[ending.index] = try ending.result.get() } catch {
                    failure = failure ?? error
                    group.cancelAll()
                }
            }
            if let failure { throw failure }
            return outputs.map { $0! }
        }
    }
}

/// How one job has ended. It holds virtual time still until the caller has started the next, or cancelled the rest.
private struct JobEnding<Output: Sendable>: Sendable {
    let index: Int
    let result: Result<Output, any Error>
    let releaseClock: (@Sendable () -> Void)?

    init(_ index: Int, _ job: () async throws -> Output) async {
        self.index = index
        do { result = .success(try await job()) } catch { result = .failure(error) }
        releaseClock = holdVirtualTime()
    }
}

/// A job that succeeds keeps its place until it has ended. One that fails need not, as no other will start.
private nonisolated(nonsending) func runJob<Output>(
    file: StaticString, line: UInt, _ body: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try Task.checkCancellation()
    let job = Job(.limit, at: Origin(file: file, line: line))
    return try await holdingVirtualTime(on: #isolation) {
        let output = try await Environment(job: job).run(isolation: #isolation, body)
        await job.end(called: "the end of a job's work", file: file, line: line)
        return output
    }
}
