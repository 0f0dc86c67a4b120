extension [Action] {
    /// Every script that is one action shorter, at any depth.
    var reductions: [[Action]] {
        indices.reversed().flatMap { index in
            ([[]] + self[index].reductions.map { [$0] }).map { self[..<index] + $0 + self[(index + 1)...] }
        }
    }
}

extension Action {
    fileprivate var reductions: [Action] {
        switch self {
        case .make(let name, .step(let verb, let source, let queued, let handler)):
            handler.reductions.map { .make(name, .step(verb, source, queued: queued, $0)) }
        case .onCancel(let name, let handler): handler.reductions.map { .onCancel(name, $0) }
        case .pipe(let name, let handler): handler.reductions.map { .pipe(name, $0) }
        case .nest(let depth, let actions): actions.reductions.map { .nest(depth: depth, $0) }
        default: []
        }
    }
}

extension Handler {
    fileprivate var reductions: [Handler] {
        actions.reductions.map { Handler(number: number, actions: $0, reply: reply) }
    }
}
