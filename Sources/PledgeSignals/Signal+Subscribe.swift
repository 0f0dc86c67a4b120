import Pledge

extension Signal {
    /// Calls `onValue` with each value from now on, until the result is disposed or released.
    ///
    /// ```swift
    /// messages.subscribe { show($0) } onError: { report($0) }.disposed(by: bag)
    /// ```
    ///
    /// The closures run one at a time, in the order of the events. Like a promise's handlers, each runs on the actor where
    /// it was written, or else on the default dispatcher.
    ///
    /// - Parameters:
    ///   - file: The file that a report names.
    ///   - line: The line that a report names.
    ///   - onValue: Takes each value.
    ///   - onError: Takes each error, but skips cancellation as `catch` does. Without it, errors are reported.
    ///   - onFinish: Runs after the last event, if the signal finishes. Disposing skips it.
    /// - Returns: The subscription.
    public func subscribe(
        file: StaticString = #fileID, line: UInt = #line,
        @_inheritActorContext _ onValue: @escaping @Sendable @isolated(any) (Value) -> Void,
        @_inheritActorContext onError: (@Sendable @isolated(any) (any Error) -> Void)? = nil,
        @_inheritActorContext onFinish: (@Sendable @isolated(any) () -> Void)? = nil
    ) -> Disposable {
        let turns = Turns<Value>(file: file, line: line) { event in
            let step = event.done(onValue)
            return onError.map { step.recover(policy: conf.catchPolicy, $0) } ?? step
        }
        return subscribe(turns) { end in onFinish.map { end.done($0) } }
    }

    /// The same, but runs the closures on `dispatcher`, or on a sending thread if that is `nil`.
    ///
    /// They run one at a time and in order even on a concurrent queue.
    public func subscribe(
        on dispatcher: (any Dispatcher)?, file: StaticString = #fileID, line: UInt = #line,
        _ onValue: @escaping @Sendable (Value) -> Void, onError: (@Sendable (any Error) -> Void)? = nil,
        onFinish: (@Sendable () -> Void)? = nil
    ) -> Disposable {
        let turns = Turns<Value>(file: file, line: line) { event in
            let step = event.done(on: dispatcher, onValue)
            return onError.map { step.recover(on: dispatcher, policy: conf.catchPolicy, $0) } ?? step
        }
        return subscribe(turns) { end in onFinish.map { end.done(on: dispatcher, $0) } }
    }

    private func subscribe(_ turns: Turns<Value>, finishing: (Promise<Void>) -> Promise<Void>?) -> Disposable {
        let end = receive(in: turns)
        let subscription = finishing(end) ?? end
        wake?()
        return Disposable {
            subscription.cancel()
            // The line above gets here too, but not before it returns if it is deep inside other handlers.
            turns.stop()
            withExtendedLifetime(self) {}
        }
    }
}
