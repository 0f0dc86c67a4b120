// What becomes of all that jobs and boxes tell their witness.
extension Witness: JobWitness, BoxWitness {
    /// The places of the resolvers that have been reported for having no hook.
    private static let hooklessPlaces: Locked<Set<String>> = Locked([])

    @inline(__always)
    static func boxDidBegin(_ box: AnyBox) {
        Watch.add(box)
    }

    @inline(__always)
    static func boxDidSeal(_ box: AnyBox) {
        Watch.remove(box)
    }

    @inline(never)
    static func consumerCameLate(_ link: Link) {
        let source = link.source.origin
        let origin = source.isInLibrary ? link.consumer?.origin ?? source : source
        LogEvent.lateConsumer(file: origin.file, line: origin.line).send(nil)
    }

    static func resolverWasAbandoned(at origin: Origin, with rejection: Rejection) {
        LogEvent.abandonedResolver(file: origin.file, line: origin.line).send(rejection.trace)
    }

    static func resolverWasCancelledWithoutHook(at origin: Origin, doing activity: Activity, inside job: Job) {
        // A place in line is no work, so there is nothing to stop.
        guard !activity.isOptional, activity.cause == nil, !job.enclosing(where: \.isQueue).isEmpty else { return }
        guard !origin.isInLibrary else { return }
        let place = "\(origin.file):\(origin.line)"
        guard hooklessPlaces.withLock({ $0.insert(place).inserted }) else { return }
        LogEvent.cancelledWithoutHook(file: origin.file, line: origin.line).send(nil)
    }

    static func errorWasIgnored(_ error: any Error, along path: ErrorPath) {
        LogEvent.unhandledRejection(error, file: path.blamed.file, line: path.blamed.line).send(path.trace)
    }

    static func job(at origin: Origin, isHeldBy holder: Origin) {
        LogEvent.jobHeld(file: origin.file, line: origin.line, holderFile: holder.file, holderLine: holder.line).send(
            nil)
    }
}

extension BadArgument {
    /// Reports which argument it was, and gives the error for the caller.
    @usableFromInline
    package func reported(at origin: Origin) -> PromiseError {
        LogEvent.badArgument(problem, file: origin.file, line: origin.line).send(nil)
        return .badInput
    }
}
