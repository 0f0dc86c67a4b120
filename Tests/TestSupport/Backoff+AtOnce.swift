import Dispatch
import Pledge

extension Backoff {
    /// No wait, for tests of something other than waiting.
    package static var atOnce: Backoff { .constant(DispatchTimeInterval.seconds(0)) }
}
