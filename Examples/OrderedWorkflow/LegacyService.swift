import Dispatch
import PledgeAdapters

enum Step: String, CaseIterable {
    case one = "1"
    case twoA = "2a"
    case twoB = "2b"
    case twoC = "2c"
    case three = "3"
    case four = "4"
}

/// An API in the old style. It calls back after a random time, and cannot be told to stop.
struct LegacyService {
    /// The calls that have not been answered yet.
    let calls = DispatchGroup()

    func perform(_ step: Step, completion: @escaping @Sendable (Bool, (any Error)?) -> Void) {
        calls.enter()
        DispatchQueue.global().asyncAfter(deadline: .now() + .random(in: 0.2...0.7)) {
            completion(true, nil)
            calls.leave()
        }
    }
}

struct StepRefused: Error { let step: Step }

extension LegacyService {
    /// The same call as a promise, which rejects on an error and on `false`.
    func perform(_ step: Step) -> Promise<Void> {
        Promise<Bool> { perform(step, completion: $0.resolve) }
            .done(on: nil) { succeeded in
                if !succeeded { throw StepRefused(step: step) }
            }
    }
}
