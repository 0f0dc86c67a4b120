import PledgeSignals
import TestSupport
import Testing

/// A signal with two subscribers that stay, and one, behind every inline operator, that can leave.
private struct SignalArena: Arena {
    enum Action: CaseIterable { case send, sendError, finish, dropSink, subscribe, dispose, next, cancelNext }

    /// Numbers stand for values, 0 for an error and -1 for the end.
    private let logs = (0..<3).map { _ in Recorder<Int>() }
    private let lateLogs = Recorder<Recorder<Int>>()
    private let subscriptions = Recorder<Disposable>()
    private let matches = Recorder<Promise<Token>>()
    private let sent = Locked(0)
    private let stage: Stage
    private let signal: Signal<Token>
    private let sink: Locked<Signal<Token>.Sink?>

    init(stage: Stage) {
        let made = Signal<Token>.withSink()
        (self.stage, signal, sink) = (stage, made.signal, Locked(made.sink))
        record(signal.map { $0 }.filter { _ in true }.flatMap { Signal(Promise.value($0)) }, in: logs[0])
        record(signal, in: logs[1])
        record(signal, in: logs[2])
        matches.record(signal.next())
    }

    private func record(_ signal: Signal<Token>, in log: Recorder<Int>) {
        let subscription = signal.subscribe(on: nil) { [token = stage.token(0)] item in
            withExtendedLifetime(token) { log.record(item.number) }
        } onError: { _ in
            log.record(0)
        } onFinish: {
            log.record(-1)
        }
        subscriptions.record(subscription)
    }

    func perform(_ action: Action) {
        switch action {
        case .send:
            let number = sent.withLock { sent in
                sent += 1
                return sent
            }
            sink.withLock { $0 }?.send(stage.token(number))
        case .sendError: sink.withLock { $0 }?.send(error: TestError())
        case .finish: sink.withLock { $0 }?.finish()
        case .dropSink: _ = sink.withLock { $0.take() }
        case .subscribe:
            let log = Recorder<Int>()
            lateLogs.record(log)
            record(signal, in: log)
        case .dispose: subscriptions.elements[0].dispose()
        case .next: matches.record(signal.next())
        case .cancelNext: matches.elements[0].cancel()
        }
    }

    func isSound(after actions: [Action]) -> Bool {
        perform(.dropSink)
        let all = logs[1].elements
        let sends = actions.count { $0 == .send || $0 == .sendError }
        let mayLose = actions.contains(.finish) || actions.contains(.dropSink)
        let first: Int? =
            switch matches.elements[0].result {
            case nil: nil
            case .success(let item): item.number
            case .failure(is TestError): 0
            case .failure(is CancellationError): actions.contains(.cancelNext) ? all.first : nil
            case .failure: -1
            }
        return all.last == -1 && all.count { $0 == -1 } == 1 && (all.count == sends + 1 || mayLose)
            && logs[2].elements == all && first == all.first
            && (actions.contains(.dispose) ? all.starts(with: logs[0].elements) : logs[0].elements == all)
            && lateLogs.elements.allSatisfy { $0.count > 0 && Array(all.suffix($0.count)) == $0.elements }
            && matches.elements.allSatisfy { $0.result != nil }
    }
}

extension Races {
    struct SignalRaceTests {
        @Test(arguments: SignalArena.Action.pairs)
        fileprivate func subscribersAgreeAndNothingIsLeft(pair: [SignalArena.Action]) async throws {
            try await SignalArena.race(pair)
        }
    }
}
