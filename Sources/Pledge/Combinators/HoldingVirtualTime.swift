extension Thenable {
    /// Keeps virtual time still until this has settled, so that no timer overtakes work which the clock cannot see.
    ///
    /// ```swift
    /// Promise { seal in database.fetch(id, completion: seal.resolve) }.holdingVirtualTime()
    /// ```
    ///
    /// The hold lasts no longer than the grace that the test has given its clock. Use it on the work itself: a promise
    /// that also waits for a timer uses up that grace. Returns this same object, and outside a test does nothing.
    @discardableResult
    public func holdingVirtualTime() -> Self {
        guard let release = holdVirtualTime() else { return self }
        let promise = asPromise()
        // The second observer queues up behind the handlers, so the clock knows of those before the hold ends.
        withExtendedLifetime(promise) { [box = promise.box] in
            box.observe(claims: false) { box.observe(claims: false, release) }
        }
        return self
    }
}
