/// The waiting tickets that have an id.
struct TicketIndex: Sendable {
    /// By the hash of the id, and each with its number.
    private let state: Locked<(count: Int64, tickets: [Int: [ObjectIdentifier: (Int64, QueueTicket)]])> = Locked(
        (0, [:]))

    /// In the order they came.
    func tickets(with id: AnyKey) -> [QueueTicket] {
        let entries = state.withLock { Array($0.tickets[id.hash, default: [:]].values) }
        return entries.sorted { $0.0 < $1.0 }.map(\.1).filter { $0.id == id }
    }

    func add(_ ticket: QueueTicket) {
        guard let hash = ticket.id?.hash else { return }
        state.withLock { index in
            index.count += 1
            index.tickets[hash, default: [:]][ObjectIdentifier(ticket)] = (index.count, ticket)
        }
    }

    func remove(_ ticket: QueueTicket) {
        guard let hash = ticket.id?.hash else { return }
        state.withLock { index in
            index.tickets[hash]?[ObjectIdentifier(ticket)] = nil
            if index.tickets[hash]?.isEmpty == true { index.tickets[hash] = nil }
            index.tickets.shrinkIfSparse()
        }
    }
}
