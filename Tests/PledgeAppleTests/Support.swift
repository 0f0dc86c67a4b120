#if canImport(Combine)
    import Combine
    import TestSupport

    /// A subscriber that records every event as text.
    struct Probe {
        let recorder = Recorder<String>()
        let subscription: AnyCancellable

        init(_ publisher: some Publisher) {
            subscription = publisher.sink { [recorder] completion in
                switch completion {
                case .finished: recorder.record("finished")
                case .failure(let error):
                    recorder.record((error as? TestError).map { "error \($0.code)" } ?? "\(error)")
                }
            } receiveValue: { [recorder] in
                recorder.record("\($0)")
            }
        }

        var events: [String] { recorder.elements }

        func events(awaiting count: Int) async -> [String] {
            defer { withExtendedLifetime(subscription) {} }
            return await recorder.elements(awaiting: count)
        }
    }
#endif
