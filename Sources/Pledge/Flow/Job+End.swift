extension Job {
    /// Notes that the closure's result is in once `result` is sealed, and calls `callback` when the job has ended.
    func finish(after result: AnyBox?, then callback: @escaping Callback) {
        guard let result, !result.isSealed else { return finish(then: callback) }
        result.observe(claims: false) { self.finish(then: callback) }
    }

    /// Like `finish(after:then:)`, but gives a guarantee of the end. Traces call it `name`.
    func end(after result: AnyBox, called name: String) -> Guarantee<Void> {
        let end = Promise<Void>(origin: origin)
        let resolver = Resolver(box: end.box)
        resolver.listens(for: name)
        finish(after: result) { resolver.fulfill(()) }
        return Guarantee(wrapping: end)
    }

    /// Notes that the closure's result is in, and suspends until the job has ended, even in a cancelled task.
    @usableFromInline
    package nonisolated(nonsending) func end(called name: String) async {
        if endUnlessHeld() { return }
        let suspension = Suspension(at: origin)
        suspension.wait(for: .producer(Producer(Activity(name: name, isOptional: true))))
        finish(then: suspension.wake)
        await suspension.untilOver(orCancel: nil)
    }
}
