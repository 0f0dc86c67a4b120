#if canImport(FoundationNetworking)
    internal import CPledge
    import Foundation
    import FoundationNetworking

    /// A session's connections and the exchanges that use them: one multi handle of libcurl.
    ///
    /// Sound as `Sendable` because it is used only on its queue, until nothing else refers to it.
    final class CurlPool: @unchecked Sendable {
        private let multi: Libcurl.Handle
        private let timer: any DispatchSourceTimer
        private var sockets: SocketWatch?
        private var exchanges: [Libcurl.Handle: CurlExchange] = [:]
        /// For each origin, every exchange that waits for a connection, among some that no longer do.
        private var lines: [String?: ArraySlice<Libcurl.Handle>] = [:]

        init(queue: DispatchQueue, connectionsPerHost: Int) throws {
            guard let multi = pledge_curl_multi_init() else {
                throw URLError(.unknown, because: "libcurl cannot start")
            }
            self.multi = multi
            timer = DispatchSource.makeTimerSource(queue: queue)
            let noSocket: Int32 = -1
            timer.setEventHandler { [weak self] in self?.serve(noSocket) }
            timer.activate()
            sockets = try SocketWatch(queue: queue) { [weak self] in self?.serve($0) }

            // The casts are sound because the context is this pool, which takes the callbacks back before it ends.
            let watchSocket: Libcurl.SocketCallback = { _, socket, wish, context, _ in
                let pool = Unmanaged<CurlPool>.fromOpaque(context).takeUnretainedValue()
                pool.sockets?.watch(socket, forReading: wish & 1 != 0, forWriting: wish & 2 != 0)
                return 0
            }
            let setTimer: Libcurl.TimerCallback = { _, milliseconds, context in
                let pool = Unmanaged<CurlPool>.fromOpaque(context).takeUnretainedValue()
                pool.timer.schedule(deadline: milliseconds < 0 ? .distantFuture : .now() + .milliseconds(milliseconds))
                return 0
            }
            let context = Libcurl.word(Unmanaged.passUnretained(self))
            set(.socketFunction, Libcurl.word(watchSocket))
            set(.socketData, context)
            set(.timerFunction, Libcurl.word(setTimer))
            set(.timerData, context)
            set(.maxHostConnections, connectionsPerHost)
        }

        deinit {
            set(.socketFunction, 0)
            set(.timerFunction, 0)
            timer.cancel()
            _ = pledge_curl_multi_cleanup(multi)
        }

        func add(_ exchange: CurlExchange) throws {
            guard pledge_curl_multi_add_handle(multi, exchange.easy) == 0 else {
                throw URLError(.unknown, because: "libcurl cannot take the request")
            }
            exchanges[exchange.easy] = exchange
            lines[exchange.origin, default: []].append(exchange.easy)
        }

        /// Closes the exchange's connection, unless it has ended. A callback of libcurl must not call this.
        func remove(_ exchange: CurlExchange) {
            guard exchanges.removeValue(forKey: exchange.easy) != nil else { return }
            _ = pledge_curl_multi_remove_handle(multi, exchange.easy)
            wakeNext(for: exchange.origin)
        }

        /// libcurl wakes only the exchange that has waited longest, whatever its origin, so a connection could stay idle
        /// while others wait for it. One that is added afresh looks for a connection.
        private func wakeNext(for origin: String?) {
            while let easy = lines[origin]?.popFirst() {
                guard let next = exchanges[easy], !next.hasBegun, next.origin == origin else { continue }
                _ = pledge_curl_multi_remove_handle(multi, easy)
                do { return try add(next) } catch { return next.load.exchangeDidEnd(error: error) }
            }
            lines[origin] = nil
        }

        private func set(_ option: Libcurl.MultiOption, _ value: Int) {
            pledge_curl_multi_set(multi, option.rawValue, value)
        }

        private func serve(_ socket: Int32) {
            var count: Int32 = 0
            _ = pledge_curl_multi_socket_action(multi, socket, 0, &count)
            while let message = pledge_curl_multi_info_read(multi, &count)?.pointee {
                exchanges[message.easy]?.didEnd(result: message.result)
            }
        }
    }
#endif
