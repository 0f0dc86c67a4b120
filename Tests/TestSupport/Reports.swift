import Pledge
import Testing

/// Collects Pledge's reports for one test while others run beside it.
@available(macOS 13, *)
package enum Reports {
    /// The reports of one call of `during`, or `nil` once it has returned and nobody can look at more.
    private typealias Collection = Locked<[LogEvent]?>

    @TaskLocal private static var collection: Collection?

    private static let installation: Void = {
        conf.logHandler = { event in
            let isCollected = collection?.withLock { $0?.append(event) != nil } ?? false
            // This one comes with a `badInput`, which its test sees.
            if case .badArgument = event { return }
            if !isCollected { Issue.record("Unexpected report: \(event.description)") }
        }
    }()

    /// From now on, a report that is not collected records an issue. An exit test calls this itself: it has no traits.
    package static func watch() {
        installation
    }

    /// The reports that `body` causes on its own thread.
    package static func during(_ body: () throws -> Void) rethrows -> [LogEvent] {
        watch()
        let reports = Collection([])
        try $collection.withValue(reports, operation: body)
        return reports.withLock { $0.take() } ?? []
    }

    /// The reports that `body` causes in its own task and the tasks that it starts.
    package static func during(
        isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Void
    ) async rethrows -> [LogEvent] {
        watch()
        let reports = Collection([])
        try await $collection.withValue(reports, operation: body)
        return reports.withLock { $0.take() } ?? []
    }
}

@available(macOS 13, *)
extension LogEvent {
    /// A report's case, without its payload.
    package enum Kind: Sendable {
        case unhandledRejection, abandonedResolver, lateConsumer, cancelledWithoutHook, refreshFailed, badArgument,
            other
    }

    package var kind: Kind {
        switch self {
        case .unhandledRejection: .unhandledRejection
        case .abandonedResolver: .abandonedResolver
        case .lateConsumer: .lateConsumer
        case .cancelledWithoutHook: .cancelledWithoutHook
        case .refreshFailed: .refreshFailed
        case .badArgument: .badArgument
        default: .other
        }
    }
}
