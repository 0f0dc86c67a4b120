import Dispatch

extension PromiseBatcher {
    /// Makes a batcher whose `load` runs as a `then` handler does, and gives a promise of the values by key.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init<U: Thenable<[Key: Value]>>(
        maxSize: Int, window: Duration, concurrently limit: Int = .max, file: StaticString = #fileID,
        line: UInt = #line,
        isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) throws -> U
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit) {
            [lane = Lane.of(isolation)] keys in
            keys.then(file: file, line: line, isolation: lane.owner, load)
        }
    }

    /// Makes a batcher whose `load` runs as a `then` handler does, on every system.
    @_disfavoredOverload
    public convenience init<U: Thenable<[Key: Value]>>(
        maxSize: Int, window: DispatchTimeInterval, concurrently limit: Int = .max, file: StaticString = #fileID,
        line: UInt = #line,
        isolation: (any Actor)? = #isolation,
        @_inheritActorContext _ load: @escaping @Sendable @isolated(any) ([Key]) throws -> U
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit) {
            [lane = Lane.of(isolation)] keys in
            keys.then(file: file, line: line, isolation: lane.owner, load)
        }
    }

    /// Makes a batcher whose `load` runs on `dispatcher`, or if that is `nil`, on the thread that closes the batch.
    @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
    public convenience init<U: Thenable<[Key: Value]>>(
        maxSize: Int, window: Duration, concurrently limit: Int = .max, on dispatcher: (any Dispatcher)?,
        file: StaticString = #fileID,
        line: UInt = #line, _ load: @escaping @Sendable ([Key]) throws -> U
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit) { keys in
            keys.then(on: dispatcher, file: file, line: line, load)
        }
    }

    /// Makes a batcher whose `load` runs on `dispatcher`, on every system.
    @_disfavoredOverload
    public convenience init<U: Thenable<[Key: Value]>>(
        maxSize: Int, window: DispatchTimeInterval, concurrently limit: Int = .max, on dispatcher: (any Dispatcher)?,
        file: StaticString = #fileID,
        line: UInt = #line, _ load: @escaping @Sendable ([Key]) throws -> U
    ) {
        self.init(maxSize: maxSize, span: Interval(validating: window), concurrently: limit) { keys in
            keys.then(on: dispatcher, file: file, line: line, load)
        }
    }
}

extension PromiseError {
    /// The error of a key for which its batch gave no value.
    public struct MissingKey: Error, CustomStringConvertible {
        /// The key.
        public let key: any Sendable

        /// What went wrong, and what to do.
        public var description: String {
            "A batch gave no value for one of its keys. If that is valid, use a batcher of an optional, and give nil."
        }
    }
}
