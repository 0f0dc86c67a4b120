/// Is told what jobs and boxes do, and never answers. So nothing that they do can depend on a trace or a report.
///
/// `JobWitness` and `BoxWitness` list all that it is told. The folder `Tracing` has what it does with that.
enum Witness {}

protocol JobWitness {
    /// The job from `origin` has had its result for a long while, and the promise from `holder` still holds it.
    static func job(at origin: Origin, isHeldBy holder: Origin)
}
