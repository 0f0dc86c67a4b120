import PledgeAsync

/// The ways in which a round may end. Any other is a fault.
enum Ending: CaseIterable {
    case value, refusal, timeout, cancellation
}

private actor Caller {}

private let callers: [(any Actor)?] = [nil, nil, MainActor.shared, Caller()]

extension Form {
    /// Calls the form once, from some actor or none, perhaps with a timeout or a cancellation to come.
    func playRound() async -> Ending {
        // There are few numbers, so that callers share keys.
        let number = Int.random(in: 0..<3)
        do {
            let value = try await disturb { try await call(number, on: callers.randomElement() ?? nil) }
            if value != number { fail("\(name) gave \(value) for \(number)") }
            return .value
        } catch is Refusal, is PromiseQueue.OpenError {
            return .refusal
        } catch PromiseError.timedOut {
            return .timeout
        } catch is CancellationError {
            return .cancellation
        } catch {
            fail("\(name) threw \(error)")
        }
    }

    private func call(_ number: Int, on caller: (any Actor)?) async throws -> Int {
        let result: Result<Int, any Error>
        do { result = .success(try await run(number, caller)) } catch { result = .failure(error) }
        await reuseTaskMemory()
        return try result.get()
    }

    private func disturb(_ call: @escaping @Sendable () async throws -> Int) async throws -> Int {
        switch Int.random(in: 0..<5) {
        case 0:
            return try await withTimeout(moment()) { try await call() }
        case 1:
            return try await Promise { try await call() }.timeout(moment()).async()
        case 2:
            let task = Task { try await call() }
            try await Task.sleep(for: moment())
            task.cancel()
            return try await task.value
        default:
            return try await call()
        }
    }
}
