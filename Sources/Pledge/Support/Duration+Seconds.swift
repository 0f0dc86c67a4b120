extension Duration {
    /// A century. A delay this long or longer never ends; Dispatch's deadlines saturate soon after it.
    package static let forever: Duration = .seconds(3_155_760_000)

    /// Converts without trapping: NaN and negative values become zero, and huge ones `forever`.
    init(clampingSeconds seconds: Double) {
        self = seconds > 0 ? .seconds(min(seconds, Duration.forever.seconds)) : .zero
    }

    var seconds: Double { self / .seconds(1) }
}
