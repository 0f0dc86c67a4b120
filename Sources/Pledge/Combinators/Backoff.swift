import Foundation

/// How long `retry` waits between attempts.
public struct Backoff: Sendable {
    private let initial: Duration
    private let factor: Double
    private let ceiling: Duration
    private let jitter: Double

    /// The same wait every time.
    public static func constant(_ delay: Duration) -> Backoff {
        Backoff(initial: delay, factor: 1, ceiling: .forever, jitter: 0)
    }

    /// A wait that grows with each attempt.
    ///
    /// - Parameters:
    ///   - initial: The wait after the first attempt.
    ///   - factor: What each later wait is multiplied by; at least 1.
    ///   - ceiling: The longest wait, or `nil` for no limit.
    ///   - jitter: The largest fraction, from 0 to 1, to take off each wait at random, so that clients spread out.
    public static func exponential(
        _ initial: Duration, factor: Double = 2, ceiling: Duration? = nil, jitter: Double = 0
    ) -> Backoff {
        Backoff(initial: initial, factor: factor, ceiling: ceiling ?? .forever, jitter: jitter)
    }

    var isValid: Bool { factor >= 1 && (0...1).contains(jitter) }

    /// The wait after the attempt numbered `attempt`, counting from 1.
    func delay(afterAttempt attempt: Int) -> Duration {
        let growth = pow(factor, Double(attempt - 1))
        let full = min(growth == 1 ? initial : Duration(clampingSeconds: initial.seconds * growth), ceiling)
        if jitter == 0 || full >= .forever { return full }
        return Duration(clampingSeconds: full.seconds * (1 - jitter * currentTimekeeper.randomFraction()))
    }
}
