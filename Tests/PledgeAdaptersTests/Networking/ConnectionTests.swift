import Foundation
import LoopbackServer
import PledgeAdapters
import TestSupport
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking

    /// How Linux's requests share connections, wait for one, and fare when it is lost.
    @Suite(.strict, .timeLimit(.minutes(5))) struct ConnectionTests {
        /// Sends a request over one of four warm connections, to a server that reads the first and hangs up.
        func sendToAServerThatHangsUpOnce(_ method: String, body: Data) async throws -> (
            Result<Int?, any Error>, bodies: [Data]
        ) {
            let (warming, bodies) = (Recorder<Void>(), Recorder<Data>())
            let server = try LoopbackServer { request in
                if request.path == "/warm" {
                    warming.record(())
                    await warming.elements(awaiting: 4)
                } else {
                    bodies.record(request.body)
                }
                return HTTPResponse(delivery: bodies.count == 1 ? .dropped : .whole)
            }
            defer { server.stop() }
            let session = URLSession.isolated()
            _ = try await when(fulfilled: (1...4).map { _ in session.dataTask(.promise, with: server.url("/warm")) })
                .async()
            var request = URLRequest(url: server.url())
            request.httpMethod = method
            request.httpBody = body
            do {
                return (
                    .success(try await session.dataTask(.promise, with: request).async().response.status),
                    bodies.elements
                )
            } catch {
                return (.failure(error), bodies.elements)
            }
        }

        @Test(arguments: ["POST", "PATCH"], ["", "body"])
        func aRequestThatIsNotIdempotentIsSentOnce(method: String, body: String) async throws {
            let (outcome, bodies) = try await sendToAServerThatHangsUpOnce(method, body: Data(body.utf8))
            #expect(#expect(throws: URLError.self) { try outcome.get() }?.code == .networkConnectionLost)
            #expect(bodies == [Data(body.utf8)])
        }

        @Test(arguments: [("GET", ""), ("DELETE", ""), ("PUT", "body")])
        func anIdempotentRequestIsSentAgainWhole(method: String, body: String) async throws {
            let (outcome, bodies) = try await sendToAServerThatHangsUpOnce(method, body: Data(body.utf8))
            #expect(try outcome.get() == 200)
            #expect(bodies == [Data(body.utf8), Data(body.utf8)])
        }

        /// The first request keeps the only connection until a later one, in another session, has timed out.
        @Test func waitingForAConnectionIsNoSilence() async throws {
            let (arrived, answer) = (Latch(), Latch())
            let server = try LoopbackServer { request in
                arrived.open()
                await answer.wait()
                return .text(request.path)
            }
            defer { server.stop() }
            let session = URLSession.isolated { $0.httpMaximumConnectionsPerHost = 1 }
            let first = session.dataTask(.promise, with: server.url("/first"))
            try await arrived.opening()
            let waiting = session.dataTask(.promise, with: URLRequest(url: server.url("/second"), timeoutInterval: 3))
            let silent = URLSession.isolated().dataTask(
                .promise, with: URLRequest(url: server.url(), timeoutInterval: 3.2))
            #expect(await silent.urlErrorCode() == .timedOut)
            answer.open()
            #expect(
                try await when(fulfilled: [first, waiting]).async().map(\.data) == [
                    Data("/first".utf8), Data("/second".utf8),
                ])
        }

        @Test func thoseThatWaitForOneHostHoldUpNoneOfAnother() async throws {
            let (route, quick) = (HeldRoute(), try LoopbackServer(routes: echo))
            let slow = try LoopbackServer(routes: route.respond)
            defer { for server in [slow, quick] { server.stop() } }
            let session = URLSession.isolated { $0.httpMaximumConnectionsPerHost = 1 }
            let held = when(fulfilled: (1...30).map { _ in session.dataTask(.promise, with: slow.url()) })
            try await route.arrived.opening()
            let answers = when(fulfilled: (1...5).map { _ in session.dataTask(.promise, with: quick.url()) })
            #expect(try await answers.async().map(\.response.status) == [200, 200, 200, 200, 200])
            held.cancel()
            await held.expectCancellation()
        }

        @Test func theResourceTimeoutEndsARequestAndOneThatWaits() async throws {
            let server = try LoopbackServer(routes: HeldRoute().respond)
            defer { server.stop() }
            let session = URLSession.isolated {
                $0.httpMaximumConnectionsPerHost = 1
                $0.timeoutIntervalForRequest = 3_600
                $0.timeoutIntervalForResource = 0.05
            }
            for request in (1...2).map({ _ in session.dataTask(.promise, with: server.url()) }) {
                #expect(await request.urlErrorCode() == .timedOut)
            }
        }

        @Test(arguments: ["127.1", "0x7f.1", "2130706433", "0177.0.0.1", "127.0.0.01", "%31%32%37.1"])
        func anAddressInAnotherSpellingIsABadURL(host: String) async throws {
            let server = try LoopbackServer { request in
                request.query["to"].map { .redirect(to: $0) } ?? .text("reached")
            }
            defer { server.stop() }
            let url = try #require(URL(string: "http://\(host):\(server.url().port ?? 0)/"))
            for url in [url, server.url("/?to=\(url)")] {
                #expect(await URLSession.shared.dataTask(.promise, with: url).urlErrorCode() == .badURL)
            }
        }
    }
#endif
