extension ErrorPath {
    /// Where the error began, or else the first place on its way that is in a user's code.
    var blamed: Origin { stops.first { !$0.origin.isInLibrary }?.origin ?? origin }

    var trace: PromiseTrace {
        PromiseTrace(.rejected, frames: stops.flatMap { $0.followsGap ? [.omission, $0.frame] : [$0.frame] })
    }

    private var frame: PromiseTrace.Frame {
        switch stop {
        case .source(let culprit): .step(at: origin, called: culprit)
        case .chain: .chain(at: origin)
        case .name(let label): .name(label)
        }
    }
}

extension Rejection {
    var trace: PromiseTrace { path?.trace ?? PromiseTrace(.cancelled, frames: []) }
}
