extension Job {
    /// Notes that the closure's result is in once `result` is sealed, and calls `ending` when the job has ended.
    package func finish(after result: AnyBox?, then ending: @escaping Ending) {
        guard let result, !result.isSealed else { return finish(then: ending) }
        result.observe(claims: false) { self.finish(then: ending) }
    }

    /// Like `finish(after:then:)`, but gives a guarantee of the end. Traces call it `name`.
    package func end(after result: AnyBox? = nil, called name: String) -> Guarantee<Void> {
        let end = Promise<Void>(origin: origin)
        let resolver = Resolver(box: end.box)
        resolver.listens(for: name)
        finish(after: result) { resolver.fulfill(()) }
        return Guarantee(wrapping: end)
    }
}
