/// How a search of a directed graph has ended.
enum SearchEnd {
    case stopped, exhausted, outOfBudget
}

/// Visits `start` and the nodes that `next` leads to, each once, until that gives no list, or over `budget` edges.
///
/// An edge that is `nil` is not followed, but counts toward the budget. So a list that was cut short never looks whole.
func search<Node: AnyObject>(from start: Node, budget: Int, by next: (Node) -> [Node?]?) -> SearchEnd {
    var open = [start]
    var seen = [ObjectIdentifier(start): start]
    var edgeCount = 0
    while let node = open.popLast() {
        guard let neighbours = next(node) else { return .stopped }
        edgeCount += neighbours.count
        if edgeCount > budget { return .outOfBudget }
        for case let neighbour? in neighbours where seen.updateValue(neighbour, forKey: .init(neighbour)) == nil {
            open.append(neighbour)
        }
    }
    return .exhausted
}

/// Stops if a way of one edge or more leads from `top` down to `bottom`. Given a node and a budget, `below` gives the nodes
/// that it leads to, and `above` those that lead to it; either may stop at one more than the budget.
///
/// It searches downward and upward by turns, with a budget that grows until it has reached `limit`. So the cost is that of
/// the smaller side.
func searchForWay<Node: AnyObject>(
    from top: Node, to bottom: Node, limit: Int, below: (Node, Int) -> [Node?], above: (Node, Int) -> [Node?]
) -> SearchEnd {
    var budget = 8
    func look(from start: Node, for goal: Node, by neighbours: (Node, Int) -> [Node?]) -> SearchEnd {
        search(from: start, budget: budget) { node in
            let next = neighbours(node, budget)
            return next.contains { $0 === goal } ? nil : next
        }
    }
    while true {
        var end = look(from: top, for: bottom, by: below)
        if end == .outOfBudget { end = look(from: bottom, for: top, by: above) }
        if end != .outOfBudget || budget >= limit { return end }
        budget *= 4
    }
}
