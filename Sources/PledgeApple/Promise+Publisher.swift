#if canImport(Combine)
    import Combine
    import Pledge

    extension Promise {
        /// A publisher that sends the value and finishes, or fails with the error, on the thread that settles the promise.
        ///
        /// Each subscription is one more consumer: cancelling it cancels the work, unless that has others. If the promise
        /// is cancelled, subscribers fail with `CancellationError`.
        public var publisher: AnyPublisher<T, any Error> {
            Deferred {
                let consumer = self.branch()
                let isWanted = Locked(true)
                return Future<T, any Error> { complete in
                    // Sound: a future may be completed from any thread.
                    nonisolated(unsafe) let complete = complete
                    consumer.pipe { result in
                        if isWanted.withLock({ $0 }) { complete(result) }
                    }
                }
                .handleEvents(receiveCancel: {
                    // A subscriber that has cancelled must not be told of its own cancellation.
                    isWanted.withLock { $0 = false }
                    consumer.cancel()
                })
            }
            .eraseToAnyPublisher()
        }
    }

    extension Guarantee {
        /// A publisher that sends the value and finishes, on the thread that provides it.
        ///
        /// If the guarantee is abandoned, the publisher finishes without a value.
        public var publisher: AnyPublisher<T, Never> {
            asPromise().publisher.catch { _ in Empty<T, Never>() }.eraseToAnyPublisher()
        }
    }

    extension Publisher where Output: Sendable {
        /// Subscribes at once, and gives a promise of the first value.
        ///
        /// The promise rejects with the publisher's failure, or with `PromiseError.emptySequence` if it finishes without
        /// a value. The subscription ends when the promise settles or is cancelled.
        public func first(_: PromiseNamespace, file: StaticString = #fileID, line: UInt = #line) -> Promise<Output> {
            Promise(file: file, line: line) { (seal: Resolver<Output>) in
                // Sound: Combine requires `cancel()` to be thread-safe.
                nonisolated(unsafe) let subscription = first().sink { completion in
                    switch completion {
                    case .finished: seal.reject(PromiseError.emptySequence)
                    case .failure(let error): seal.reject(error)
                    }
                } receiveValue: {
                    seal.fulfill($0)
                }
                seal.onCancel { subscription.cancel() }
            }
        }
    }
#endif
