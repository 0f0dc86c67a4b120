import Foundation

/// One object per thread, made on first use and released when the thread exits.
struct ThreadLocal<Value: AnyObject>: Sendable {
    private let key: pthread_key_t
    private let make: @Sendable () -> Value

    init(_ make: @escaping @Sendable () -> Value) {
        var key = pthread_key_t()
        pthread_key_create(&key) { pointer in
            // The pointer is optional on Linux and not on Darwin.
            (pointer as UnsafeMutableRawPointer?).map { Unmanaged<AnyObject>.fromOpaque($0).release() }
        }
        self.key = key
        self.make = make
    }

    var value: Value {
        // Sound: only the lines below write under this key, and they store a retained `Value`.
        if let pointer = pthread_getspecific(key) { return Unmanaged<Value>.fromOpaque(pointer).takeUnretainedValue() }
        let value = make()
        pthread_setspecific(key, Unmanaged.passRetained(value).toOpaque())
        return value
    }
}
