/// How far an upload or a download has come.
///
/// ```swift
/// session.uploadTask(.promise, with: request, from: photo) { self.bar.value = $0.fractionCompleted ?? 0 }
/// ```
///
/// A progress handler runs where a `done` written in its place would. Reports arrive one at a time and in order; a
/// handler that is slower than the network skips to the latest. The last report arrives before the promise is
/// fulfilled, and none starts after it has been rejected or cancelled.
public struct TransferProgress: Sendable, Hashable {
    /// A closure that is told of a transfer's progress.
    public typealias Handler = @Sendable @isolated(any) (TransferProgress) -> Void

    /// The bytes of the body that have been sent or saved. It starts again if a redirect or a challenge makes an
    /// upload start again.
    public let completedBytes: Int64

    /// The size of the body, or nil if the server did not announce it.
    public let totalBytes: Int64?

    /// Makes a report, as a preview or a test of a progress bar might.
    public init(completedBytes: Int64, totalBytes: Int64?) {
        self.completedBytes = completedBytes
        self.totalBytes = totalBytes
    }

    /// The part that is complete, from 0 to 1, or nil if the size is not known.
    public var fractionCompleted: Double? {
        totalBytes.map { $0 > 0 ? min(max(Double(completedBytes) / Double($0), 0), 1) : 1 }
    }
}
