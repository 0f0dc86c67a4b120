import PledgeSignals
import TestSupport

enum Event<Value: Equatable & Sendable>: Equatable {
    case value(Value)
    case error(TestError?)
    case finished
}

/// An inline subscriber that records every event.
struct Probe<Value: Equatable & Sendable> {
    let recorder = Recorder<Event<Value>>()
    let subscription: Disposable

    init(_ signal: Signal<Value>) {
        subscription = signal.subscribe(on: nil) { [recorder] in
            recorder.record(.value($0))
        } onError: { [recorder] in
            recorder.record(.error($0 as? TestError))
        } onFinish: { [recorder] in
            recorder.record(.finished)
        }
    }

    var events: [Event<Value>] { recorder.elements }

    func events(awaiting count: Int) async -> [Event<Value>] {
        defer { withExtendedLifetime(subscription) {} }
        return await recorder.elements(awaiting: count)
    }
}
