import Pledge

extension Job {
    /// Notes that the closure's result is in, and suspends until the job has ended, even in a cancelled task. Traces call
    /// the wait `name`.
    func end(called name: String, file: StaticString, line: UInt, isolation: isolated (any Actor)? = #isolation) async {
        if !endUnlessHeld() { await end(called: name).async(file: file, line: line) }
    }
}
