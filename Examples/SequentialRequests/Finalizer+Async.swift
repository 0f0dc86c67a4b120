import PledgeAdapters

extension Finalizer {
    /// Suspends until the chain has ended.
    func async() async {
        await Guarantee { resolve in finally(on: nil) { resolve(()) } }.async()
    }
}
