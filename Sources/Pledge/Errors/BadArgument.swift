/// What is wrong with an argument. Its caller gets ``PromiseError/badInput``, and this goes into a report.
@usableFromInline
package struct BadArgument: Error {
    let problem: String

    @usableFromInline
    package init(_ problem: String) {
        self.problem = problem
    }

    /// Fails unless `value` is below `minimum`.
    package init?(_ name: StaticString, _ value: Int, atLeast minimum: Int) {
        guard value < minimum else { return nil }
        problem = "\(name) is \(value), and must be at least \(minimum)"
    }

    /// Fails unless `span` is `nil`, which stands for a negative time.
    init?(_ name: StaticString, span: Interval?) {
        guard span == nil else { return nil }
        problem = "\(name) must not be negative"
    }
}
