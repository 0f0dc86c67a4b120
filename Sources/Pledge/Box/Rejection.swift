import Synchronization

/// What a box is sealed with.
@usableFromInline
typealias Outcome<Value> = Result<Value, Rejection>

/// An error on its way down a chain. All the boxes that it passes share it, so it is reported at most once: when the
/// last of them is freed, if nobody has looked at it.
@usableFromInline
final class Rejection: Error {
    static let cancellation: Rejection = Rejection(CancellationError(), from: nil)
    @usableFromInline static let abandonment: Rejection = Rejection(PromiseError.abandoned, from: nil)

    let error: any Error
    private let origin: Origin?
    private let isExcused: Atomic<Bool> = Atomic(false)

    /// Makes a rejection. One without an origin is never reported.
    init(_ error: any Error, from origin: Origin?) {
        self.error = error
        self.origin = origin
    }

    deinit {
        guard let origin, !isExcused.load(ordering: .relaxed), !error.isCancelled else { return }
        conf.logHandler(.unhandledRejection(error, file: origin.file, line: origin.line))
    }

    var isAbandonment: Bool { error as? PromiseError == .abandoned }

    /// Rules out a report.
    func excuse() {
        isExcused.store(true, ordering: .relaxed)
    }

    /// The error, to be shown to the user.
    @usableFromInline
    func observe() -> any Error {
        excuse()
        return error
    }

    /// The same failure, to be reported on its own account whatever becomes of this one.
    func renewed() -> Rejection {
        Rejection(error, from: origin)
    }
}

extension Result where Failure == Rejection {
    var rejection: Rejection? {
        if case .failure(let rejection) = self { rejection } else { nil }
    }

    /// The result, to be shown to the user.
    @inlinable
    func observe() -> Result<Success, any Error> {
        mapError { $0.observe() }
    }
}
