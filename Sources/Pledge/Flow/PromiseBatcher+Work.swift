extension PromiseBatcher {
    /// One batch, and its load.
    @usableFromInline
    final class Work: Batch<Key>, SharedWork, @unchecked Sendable {  // Sound: `prepare` comes before all reads.
        private let owner: PromiseBatcher
        private let values: Box<[Key: Value]>
        private var start: (keys: Resolver<[Key]>, window: Alarm)?
        @usableFromInline let awaited: Awaited

        @usableFromInline
        init(of owner: PromiseBatcher, for first: Recipient) {
            self.owner = owner
            values = Box(origin: first.origin)
            awaited = Awaited(values)
            super.init(for: first)
        }

        /// Sets the load up in the context of the first caller, and begins the window.
        func prepare() {
            let keys = Promise<[Key]>(origin: values.origin)
            let resolver = Resolver(box: keys.box)
            resolver.listens(for: "the window of a batch")
            let window = Alarm(after: owner.window, on: currentTimekeeper) { [weak self] isDue in
                guard let self else { return }
                // Only a virtual clock ends, with its test, and that cancels what is left.
                if isDue { owner.change { $0.endWindow(of: self) } } else { Cancellation.cancel(values) }
            }
            start = (resolver, window)
            values.observe(claims: false, finish)
            let work = owner.loader(keys)
            withExtendedLifetime(work) { Drain.run(from: values.adopt(work.box)) }
            if owner.window < .forever { window.timekeeper.add(window) }
        }

        func send() {
            guard let start else { return }
            start.window.timekeeper.remove(start.window)
            start.keys.fulfill(keys)
        }

        @usableFromInline
        func dismiss(_ caller: Caller) -> Dismissal {
            owner.batching.withLock { $0.dismiss(caller, from: self) }
        }

        @Sendable private func finish() {
            if let window = start?.window { window.timekeeper.remove(window) }
            let callers = owner.batching.withLock { $0.finish(self) }
            if callers.isEmpty { values.rejection?.excuse() }
            let found = values.value
            for caller in callers {
                let recipient = Recipient.of(caller)
                recipient.receive(found.map { outcome(for: recipient, in: $0) } ?? values)
            }
            context.didReturn()
            owner.change { _ in }
        }

        private func outcome(for caller: Recipient, in found: [Key: Value]) -> AnyBox {
            let key = Request.of(caller).key
            if let value = found[key] { return Box.fulfilled(value, at: caller.origin) }
            return .rejected(Rejection(PromiseError.MissingKey(key: key), at: caller.origin), at: caller.origin)
        }
    }
}
