import Pledge

/// Collects Pledge's reports for one test while others run beside it.
package enum Reports {
    @TaskLocal private static var recorder: Recorder<LogEvent>?

    private static let installation: Void = {
        let standard = conf.logHandler
        conf.logHandler = { event in
            if let recorder { recorder.record(event) } else { standard(event) }
        }
    }()

    /// The reports that `body` causes on its own thread.
    @discardableResult
    package static func during(_ body: () throws -> Void) rethrows -> [LogEvent] {
        installation
        let reports = Recorder<LogEvent>()
        try $recorder.withValue(reports, operation: body)
        return reports.elements
    }

    /// The reports that `body` causes in its own task and the tasks that it starts.
    @discardableResult
    package static func during(
        isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Void
    ) async rethrows -> [LogEvent] {
        installation
        let reports = Recorder<LogEvent>()
        try await $recorder.withValue(reports, operation: body)
        return reports.elements
    }
}
