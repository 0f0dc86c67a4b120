/// A priority in a queue's line: the raw value of a `TaskPriority`, each use of which would cost a call.
@usableFromInline
package typealias LinePriority = UInt8

extension LinePriority {
    /// That of `TaskPriority.medium`.
    static let standard: LinePriority = TaskPriority.medium.rawValue
}
