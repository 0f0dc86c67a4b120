import Observation
import Pledge

/// Tells when a property of an observable object is about to change.
///
/// `withObservationTracking` cannot be cancelled, so a registration for each waiter would pile up on a property that
/// seldom changes. All who wait for one property share a registration instead, and leave it as consumers leave a promise.
@available(macOS 14, iOS 17, tvOS 17, watchOS 10, *)
enum PropertyTracking {
    private struct Key: Hashable, @unchecked Sendable {  // Sound: the key path is never applied, only compared.
        let object: ObjectIdentifier
        let keyPath: AnyKeyPath
    }

    private struct Registration {
        /// Tells the object from a later one at the same address.
        weak var object: AnyObject?
        let willChange: Promise<Void>
    }

    private static let registrations: Locked<[Key: Registration]> = Locked([:])

    /// Gives a shielded promise that is fulfilled just before the next write, on the writing thread, and is abandoned
    /// if the object is freed first.
    static func willChange<Object: AnyObject, Value>(
        _ keyPath: KeyPath<Object, Value>, of object: Object
    ) throws -> Promise<Void> {
        let key = Key(object: ObjectIdentifier(object), keyPath: keyPath)
        if let known = registrations.withLock({ $0[key] }), known.object === object, known.willChange.isPending {
            return known.willChange
        }

        var (promise, resolver) = Promise<Void>.pending()
        resolver.listens(for: "a change of a property")
        withObservationTracking {
            _ = object[keyPath: keyPath]
        } onChange: { [resolver] in
            resolver.fulfill_()
        }
        // Observation drops the closure at once if the read touched nothing that it can track.
        if isKnownUniquelyReferenced(&resolver), promise.isPending { throw UntrackedProperty(name: "\(keyPath)") }

        let willChange = promise.shielded()
        _ = registrations.withLock { $0.updateValue(Registration(object: object, willChange: willChange), forKey: key) }
        willChange.pipe { _ in
            _ = registrations.withLock { all in
                all[key]?.willChange === willChange ? all.index(forKey: key).map { all.remove(at: $0) } : nil
            }
        }
        return willChange
    }
}

private struct UntrackedProperty: Error, CustomStringConvertible {
    let name: String

    var description: String {
        "Observation does not track \(name), so it would never be seen to change. "
            + "Observe a variable of an @Observable class that is not marked @ObservationIgnored."
    }
}
