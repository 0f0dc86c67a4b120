#if canImport(ObjectiveC)
    import Foundation
    import Pledge
    import PledgeSignals

    extension NSObjectProtocol where Self: NSObject {
        /// Gives a signal of a key-value observable property's value after each change, read on the changing thread.
        ///
        /// The observer is removed when the signal is freed. The signal does not keep the object alive, and does not
        /// finish when that is freed.
        public func changes<Value: Sendable>(ofKeyPath keyPath: KeyPath<Self, Value>) -> Signal<Value> {
            Signal { (sink: Signal<Value>.Sink) in
                // Sound: the key path is only read, and an observation may be invalidated from any thread.
                nonisolated(unsafe) let keyPath = keyPath
                let observation = Locked(observe(keyPath) { object, _ in sink.send(object[keyPath: keyPath]) })
                return Disposable { observation.withLock { $0 }.invalidate() }
            }
        }

        /// Gives a guarantee of a key-value observable property's value after its next change.
        ///
        /// The observer stays until it fires. To be able to cancel, use `changes(ofKeyPath:).next()`.
        public func observe<Value: Sendable>(
            onceKeyPath keyPath: KeyPath<Self, Value>, file: StaticString = #fileID, line: UInt = #line
        ) -> Guarantee<Value> {
            Guarantee(file: file, line: line) { resolve in _ = changes(ofKeyPath: keyPath).next().done(on: nil, resolve)
            }
        }
    }
#endif
