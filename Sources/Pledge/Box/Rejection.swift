/// What a box is sealed with.
@usableFromInline
typealias Outcome<Value> = Result<Value, Rejection>

/// An error on its way down, which is reported when it is freed if nobody has looked at it.
///
/// The boxes of one chain share a rejection. Where the error enters another chain it gets a copy with a longer path.
/// Every copy holds the *original*, which alone knows whether the error has been seen, and alone reports it.
@usableFromInline
final class Rejection: Lockable, Error, @unchecked Sendable {  // Sound: the lock guards the one variable.
    /// The rejection of every cancelled box.
    static let cancellation: Rejection = Rejection(CancellationError(), path: nil, isStray: false, original: nil)

    @usableFromInline let error: any Error

    /// `nil` only in `cancellation`.
    let path: ErrorPath?

    /// Whether the error looks like a cancellation, but is that of some other work. Then it is a failure.
    private let isStray: Bool

    /// `nil` in the original itself, whose flag is raised once the error needs no report.
    private let original: Rejection?

    /// In the original, the longest path of the copies that have been freed, which its report prints.
    private var longestPath: ErrorPath?

    private init(_ error: any Error, path: ErrorPath?, isStray: Bool, original: Rejection?) {
        self.error = error
        self.path = path
        self.isStray = isStray
        self.original = original
    }

    /// The rejection for an error that was thrown or given at `origin`, by `culprit` if that is more than the verb says.
    ///
    /// If it is the very error that the running handler was given, or that of `handled`, its path carries on.
    @usableFromInline
    convenience init(
        _ error: any Error, at origin: Origin, by culprit: String? = nil, handling handled: Rejection? = nil,
        isStray: Bool = false
    ) {
        let earlier = handled ?? ThreadState.current.subject.flatMap { $0 as? Rejection }
        if let earlier, earlier.path != nil, address(of: earlier.error) == address(of: error) {
            self.init(error, path: earlier.path, isStray: earlier.isStray || isStray, original: nil)
        } else {
            self.init(error, path: ErrorPath(from: origin, culprit: culprit), isStray: isStray, original: nil)
        }
    }

    /// The rejection for what an async closure has thrown. Nobody has cancelled that, or its outcome would not count. So an
    /// error that tells of a task's cancellation has strayed from other work.
    convenience init(thrownByTask error: any Error, at origin: Origin) {
        let isStray = type(of: error) == CancellationError.self || error.isCancelledRequest
        self.init(error, at: origin, by: "a task", isStray: isStray)
    }

    deinit {
        guard !(original ?? self).isFlagRaised, let path else { return }
        if let original {
            original.locked { if path.length >= original.longestPath?.length ?? 0 { original.longestPath = path } }
        } else if !isCancellation, !isAbandonment {
            // An abandoned resolver has had a report of its own.
            Witness.errorWasIgnored(error, along: longestPath ?? path)
        }
    }

    /// Whether someone asked for this, so that `catch` and `recover` skip it.
    var isCancellation: Bool { path == nil || (!isStray && error.isCancelled) }

    @usableFromInline var isAbandonment: Bool { error as? PromiseError == .abandoned }

    /// Rules out a report.
    @usableFromInline
    func excuse() {
        (original ?? self).raiseFlag()
    }

    /// The error, to be shown to the user.
    @usableFromInline
    func observe() -> any Error {
        excuse()
        return error
    }

    /// A new original with the same path, which is reported on its own account. It may have another error.
    @usableFromInline
    func renewed(as other: (any Error)? = nil) -> Rejection {
        guard path != nil else { return self }
        let isSameKind = other.map { type(of: $0) == type(of: error) } ?? true
        return Rejection(other ?? error, path: path, isStray: isStray && isSameKind, original: nil)
    }

    /// Whether `thrown` is a copy of the error. A handler for one type is given a copy, so only the contents can tell.
    @usableFromInline
    func isCopied(in thrown: any Error) -> Bool {
        path != nil && type(of: thrown) == type(of: error) && String(reflecting: thrown) == String(reflecting: error)
    }

    /// This rejection, as it is once it has entered the chain at `origin`.
    func entering(_ origin: Origin, through shortcut: Shortcut = Shortcut()) -> Rejection {
        copy(along: path?.crossing(shortcut).entering(origin))
    }

    func named(_ label: Label) -> Rejection {
        copy(along: path?.named(label))
    }

    private func copy(along other: ErrorPath?) -> Rejection {
        other === path ? self : Rejection(error, path: other, isStray: isStray, original: original ?? self)
    }
}

extension Result where Failure == Rejection {
    @inlinable var rejection: Rejection? {
        if case .failure(let rejection) = self { rejection } else { nil }
    }

    /// The result, to be shown to the user.
    @inlinable
    func observe() -> Result<Success, any Error> {
        mapError { $0.observe() }
    }
}

/// Tells one thrown value, passed on unchanged, from an equal one.
private func address(of error: any Error) -> UInt {
    // Sound: `any Error` is one pointer on every system, and the address is only compared. `as` keeps it from being opened.
    unsafeBitCast(error as any Error, to: UInt.self)
}
