/// What became of a link that gave up its claim.
enum Departure {
    /// It stays, and fires when the source settles, which is under way.
    case stays

    /// It stays, and its claim was the last: the source is now marked, and was waiting for this.
    case marked(Upstream)

    /// It was removed, because the source carries on.
    case detached
}

extension AnyBox {
    /// The one box that this one waits for, if any. A marked box whose link has left waits only for its own turn.
    final var awaited: AnyBox? {
        guard case .link(let link) = withState({ $0.upstream }) else { return nil }
        return isMarked && link.source.withState { _ in link.hasLeft } ? nil : link.source
    }

    /// Makes the box ignore cancellation. Call it before the box's promise is shared.
    final func shield() {
        withState { $0.isCancellable = false }
    }

    /// Marks the box, and returns what it was waiting for. Returns `nil` if it is sealed, shielded or marked already.
    final func mark() -> Upstream? {
        withState { state in
            guard state.phase == .pending, state.isCancellable, !isMarked else { return nil }
            setMark(&state)
            return state.upstream
        }
    }

    /// Gives up the claim of `link`. If it is the last and `cancelling` is true, marks the box in the same step.
    final func giveUpClaim(of link: Link, cancelling: Bool) -> Departure {
        let departure = withState { state -> Departure in
            guard state.phase == .pending, link.hasClaim else { return .stays }
            link.hasClaim = false
            state.claims -= 1
            if isMarked { return .stays }
            if cancelling, state.isCancellable, state.claims == 0 {
                setMark(&state)
                state.warnsLateConsumer = true
                return .marked(state.upstream)
            }
            state.wasLeft = true
            link.hasLeft = true
            return .detached
        }
        if case .detached = departure, !remove(link) { return .stays }
        return departure
    }

    /// Runs `body` under a claim that keeps others' leaving from marking the box. The body must add a claim of its own.
    /// Returns `nil` instead if the box is already sealed or marked.
    final func ifStillWanted<Output>(_ body: () -> Output) -> Output? {
        let isWanted = withState { state in
            guard state.phase == .pending, !isMarked else { return false }
            state.claims += 1
            return true
        }
        guard isWanted else { return nil }
        defer { withState { $0.claims -= 1 } }
        return body()
    }

    /// Keeps `hook` to run when the box is marked, or runs it now if it has been.
    final func addCancellationHook(_ hook: @escaping @Sendable () -> Void) {
        let isDue = withState { state in
            guard !isMarked, case .resolver(var hooks) = state.upstream else { return isMarked }
            state.upstream = .work  // So that appending does not copy.
            hooks.append(hook)
            state.upstream = .resolver(hooks)
            return false
        }
        if isDue { hook() }
        withExtendedLifetime(hook) {}
    }
}
