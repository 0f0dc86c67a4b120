import Foundation
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

@Suite(.strict) struct RetryAfterTests {
    func wait(_ fields: [String: String]) throws -> TimeInterval? {
        let url = try #require(URL(string: "http://127.0.0.1/"))
        let response = try #require(HTTPURLResponse(url: url, statusCode: 429, httpVersion: nil, headerFields: fields))
        return HTTPStatusError(response: response, body: Data()).retryAfter
    }

    @Test(arguments: [("0", 0), ("120", 120), (" 007\t", 7)] as [(String, TimeInterval)])
    func secondsAreTheWait(text: String, seconds: TimeInterval) throws {
        #expect(try wait(["retry-after": text]) == seconds)
    }

    @Test(arguments: [
        "Sun, 06 Nov 2022 08:49:37 GMT", "Sunday, 06-Nov-22 08:49:37 GMT", "Sun Nov  6 08:49:37 2022",
        "sun, 6 nov 2022 08:49:37 gmt",
    ])
    func aDateInAnyFormCountsFromTheResponsesDate(text: String) throws {
        #expect(try wait(["Retry-After": text, "Date": "Sun, 06 Nov 2022 08:48:07 GMT"]) == 90)
        #expect(try wait(["Retry-After": text, "Date": "Mon, 07 Nov 2022 00:00:00 GMT"]) == 0)
    }

    @Test(arguments: [nil, "yesterday"]) func withoutAUsableDateFieldADateCountsFromNow(date: String?) throws {
        var fields = ["Retry-After": "Sun, 01 Jan 2090 00:00:00 GMT"]
        fields["Date"] = date
        let target = Date(timeIntervalSince1970: 3_786_912_000)
        let (most, seconds, least) = (target.timeIntervalSinceNow, try wait(fields), target.timeIntervalSinceNow)
        #expect((least - 1...most + 1).contains(try #require(seconds)))
    }

    @Test(arguments: ["99999999999", String(repeating: "9", count: 400), "Fri, 31 Dec 9999 23:59:59 GMT"])
    func aHugeWaitIsCutToOneThatConvertsSafely(text: String) throws {
        #expect(try wait(["Retry-After": text]) == TimeInterval(Int32.max))
    }

    @Test(arguments: [
        nil, "", "-1", "+1", "1.5", "1e3", "0x10", "nan", "inf", "soon", "1, 2", "١٢", "Sun, 32 Nov 2022 08:49:37 GMT",
    ])
    func nonsenseIsNoWait(text: String?) throws {
        #expect(try wait(text.map { ["Retry-After": $0] } ?? [:]) == nil)
    }

    @Test func onlyAStatusThatMayPassIsRetriable() throws {
        let url = try #require(URL(string: "http://127.0.0.1/"))
        let retriable = try (100..<700).filter { status in
            let response = try #require(
                HTTPURLResponse(url: url, statusCode: status, httpVersion: nil, headerFields: nil))
            return HTTPStatusError(response: response, body: Data()).isRetriable
        }
        #expect(retriable == [408, 425, 429] + Array(500..<600))
    }
}
