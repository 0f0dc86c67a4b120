import Dispatch

enum MainQueue {
    /// One object for the main queue. On Linux `DispatchQueue.main` makes a new one each time.
    static let queue: DispatchQueue = .main

    private static let key: DispatchSpecificKey<Bool> = {
        let key = DispatchSpecificKey<Bool>()
        queue.setSpecific(key: key, value: true)
        return key
    }()

    /// Whether the caller runs on the main queue. `Thread.isMainThread` cannot tell: on Linux it is false there under
    /// an async `main`, `dispatchMain()` and Swift Testing.
    static var isCurrent: Bool { DispatchQueue.getSpecific(key: key) ?? false }

    static func isSame(as other: DispatchQueue) -> Bool { other.getSpecific(key: key) ?? false }

    /// `dispatcher`, or `queue` if it is the main queue. A default is stored in this form, so handlers need only compare objects.
    static func canonical(_ dispatcher: (any Dispatcher)?) -> (any Dispatcher)? {
        (dispatcher as? DispatchQueue).map(isSame) == true ? queue : dispatcher
    }
}
