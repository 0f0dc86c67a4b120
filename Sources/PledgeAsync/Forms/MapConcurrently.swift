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
        let isSure = AsyncBody.current?.isSure == true
        // Sound: the group waits for its children, and a child releases its closure before it ends.
        return try await withoutActuallyEscaping(transform) { transform in
            try await mapInGroup(limit: limit, on: isolation) { element in
                try await runJob(isSure: isSure, file: file, line: line) { try await transform(element) }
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

/// A job that succeeds keeps its place until all that it cancelled has stopped.
private nonisolated(nonsending) func runJob<Output>(
    isSure: Bool, file: StaticString, line: UInt, _ job: nonisolated(nonsending) () async throws -> Output
) async throws -> Output {
    try Task.checkCancellation()
    var stopping: Remainder?
    let output = try await AsyncBody(isSure: isSure).run(on: #isolation, job) { stopping = $0 }
    guard let stopping else { return output }
    // The wait holds the caller's promise up as surely as the job did.
    await AsyncBody(isSure: isSure).run(on: #isolation) {
        await stopping.waitForEnd(called: "the end of a job's work", file: file, line: line)
    }
    return output
}
