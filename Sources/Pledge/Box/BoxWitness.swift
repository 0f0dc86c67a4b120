/// All that boxes tell the `Witness`.
protocol BoxWitness {
    static func boxDidBegin(_ box: AnyBox)
    static func boxDidSeal(_ box: AnyBox)

    /// `link` has come to a box that was cancelled by the leaving of all its consumers.
    static func consumerCameLate(_ link: Link)

    /// A resolver was released unused, and its box is about to get `rejection`.
    static func resolverWasAbandoned(at origin: Origin, with rejection: Rejection)

    /// A box that was made inside `job` is cancelled, and its resolver has no hook.
    static func resolverWasCancelledWithoutHook(at origin: Origin, doing activity: Activity, inside job: Job)

    /// An error that nobody has looked at is being freed.
    static func errorWasIgnored(_ error: any Error, along path: ErrorPath)
}
