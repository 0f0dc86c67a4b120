import Foundation
import Pledge

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension HTTPStatusError: RetriableError {
    /// Whether the status is 408, 425, 429, or from 500 to 599.
    public var isRetriable: Bool { [408, 425, 429].contains(statusCode) || (500..<600).contains(statusCode) }

    /// The seconds that the response's `Retry-After` field asks you to wait, or nil if it has no such field that makes
    /// sense.
    ///
    /// The field holds whole seconds or a date. A date counts from the response's `Date`, so a wrong clock on the
    /// device does not matter, or from now if there is none. One in the past gives zero. The result is never negative,
    /// and never more than `Int32.max`.
    public var retryAfter: TimeInterval? {
        guard let text = field("Retry-After") else { return nil }
        let isNumber = text.utf8.allSatisfy { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains($0) }
        let seconds =
            isNumber
            ? TimeInterval(text)
            : Date(http: text)?.timeIntervalSince(field("Date").flatMap(Date.init(http:)) ?? Date())
        return seconds.map { min(max($0, 0), TimeInterval(Int32.max)) }
    }

    private func field(_ name: String) -> String? {
        response.value(forHTTPHeaderField: name)?.trimmingCharacters(in: .whitespaces)
    }
}

extension Date {
    /// Reads any of the three forms that section 5.6.7 of RFC 9110 tells a recipient to accept.
    fileprivate init?(http text: String) {
        let formatter = DateFormatter()
        formatter.locale = Locale(identifier: "en_US_POSIX")
        formatter.timeZone = TimeZone(secondsFromGMT: 0)
        formatter.twoDigitStartDate = Date(timeIntervalSinceNow: -50 * 365.25 * 86_400)
        for format in ["EEE, dd MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy"] {
            formatter.dateFormat = format
            if let date = formatter.date(from: text) {
                self = date
                return
            }
        }
        return nil
    }
}
