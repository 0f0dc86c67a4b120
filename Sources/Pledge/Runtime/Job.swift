/// One run of the closure of a queue, a limited `when` or `map`, a `LatestFlight`, an operation, a resource or a scope.
///
/// A job is a counter of *holds*. It has *ended* once the closure's result is in and no hold is left. It travels in the
/// environment, so each box knows the job that it was made inside, and holds that from when nobody wants it until its seal.
///
/// Jobs nest: the parent is the job that the caller of the tool was inside. A job that is held holds its parent in turn,
/// even after it has ended itself.
///
/// Locks are taken in this order: a cancellation's, then a box's or a join's, then a job's, then a timer's.
@usableFromInline
package final class Job: Lockable, @unchecked Sendable {  // Sound: the family's lock guards the variables.
    package typealias Callback = @Sendable () -> Void

    package enum Kind: Equatable {
        /// Its caller has the result at once, while what it has cancelled may still be stopping.
        case limit

        /// The same, in this `PromiseQueue`.
        case queue(ObjectIdentifier)

        /// Its result comes only after its end. A parent that awaits or cancels that result has thereby waited for the end,
        /// so until then the job does not hold its parent. That keeps a deep nest of these linear.
        case scope

        var isQueue: Bool { if case .queue = self { true } else { false } }
    }

    /// One reason why a job has not ended. Release it exactly once.
    final class Hold: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        let job: Job

        /// The place of what holds the job, for reports.
        fileprivate let origin: Origin

        /// The job inside it that holds it, if that is the reason.
        fileprivate let child: Job?

        fileprivate init(on job: Job, for origin: Origin, child: Job? = nil) {
            self.job = job
            self.origin = origin
            self.child = child
        }

        /// Releases the hold, and gives the callbacks of the jobs that are over now, for the caller to run.
        func releaseAndTakeCallbacks() -> [Callback] {
            job.release(self)
        }

        @Sendable func release() {
            for callback in releaseAndTakeCallbacks() { callback() }
        }
    }

    let kind: Kind
    let origin: Origin

    /// The outermost job around this one. A change goes up through several jobs in one step, so all use that one's lock.
    private let root: Job?
    private var parent: Job?
    private var hasEnded: Bool = false
    private var holds: Line<Hold> = Line()
    private var holdOnParent: Hold?

    // These two are set while the job is held after its result.
    private var callback: Callback?
    private var reminder: Reminder?

    /// The job that the caller is inside.
    @inline(__always) package static var current: Job? { Environment.active?.job }

    package init(_ kind: Kind, at origin: Origin, inside parent: Job? = .current) {
        self.kind = kind
        self.origin = origin
        self.parent = parent
        root = parent?.family
    }

    deinit {
        // Freeing a deep nest job by job keeps the stack flat.
        while parent != nil, isKnownUniquelyReferenced(&parent) { parent = parent?.parent.take() }
    }

    private var family: Job { root ?? self }

    // MARK: Counting

    /// Keeps the job from ending. This runs no foreign code, so a box may call it under its own lock.
    func hold(for origin: Origin) -> Hold {
        let first = Hold(on: self, for: origin)
        family.locked {
            var next: Hold? = first
            while let hold = next { next = hold.job.add(hold) }
        }
        return first
    }

    /// Adds `hold`, and gives the one that this job must now add to its parent, if any.
    private func add(_ hold: Hold) -> Hold? {
        let wasFree = holds.isEmpty
        holds.append(hold)
        guard wasFree, kind != .scope || hasEnded, let parent else { return nil }
        holdOnParent = Hold(on: parent, for: origin, child: self)
        return holdOnParent
    }

    private func release(_ first: Hold) -> [Callback] {
        var callbacks: [Callback] = []
        family.locked {
            var next: Hold? = first
            while let hold = next {
                let job = hold.job
                job.holds.remove(hold)
                guard job.holds.isEmpty else { break }
                next = job.holdOnParent.take()
                guard let callback = job.callback.take() else { continue }
                job.end()
                callbacks.append(callback)
            }
        }
        return callbacks
    }

    /// Notes that the closure's result is in. Call this once. `callback` is called when the job has ended, which may be now.
    package func finish(then callback: @escaping Callback) {
        let isHeld = family.locked {
            if holds.isEmpty {
                end()
                return false
            }
            self.callback = callback
            reminder = Reminder { [weak self] in self?.reportIfHeld() }
            return true
        }
        if !isHeld { callback() }
    }

    /// Like `finish(then:)`, if the job is not held. Otherwise it does nothing, and returns false.
    package func endUnlessHeld() -> Bool {
        family.locked {
            if holds.isEmpty { end() }
            return hasEnded
        }
    }

    private func end() {
        hasEnded = true
        reminder = nil
        // Otherwise a job that starts the next, for ever, would keep every job before it.
        while parent?.hasEnded == true { parent = parent?.parent }
    }

    // MARK: For reports

    /// This job and those around it, if they have not ended and `isWanted` is true of their kind.
    func enclosing(where isWanted: (Kind) -> Bool) -> [Job] {
        family.locked { sequence(first: self, next: \.parent).filter { !$0.hasEnded && isWanted($0.kind) } }
    }

    private func reportIfHeld() {
        let holder = family.locked { () -> Origin? in
            if hasEnded { return nil }
            // A cancellation marks the work at the top of a chain last, and that is what the other steps wait for.
            let latest = holds.last.map { sequence(first: $0) { $0.child?.holds.last }.map(\.origin) }
            return latest?.last { !$0.isInLibrary } ?? origin
        }
        if let holder { Witness.job(at: origin, isHeldBy: holder) }
    }
}
