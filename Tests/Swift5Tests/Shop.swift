// The tests in this folder are built in Swift 5 language mode, and spelled as for PromiseKit 8.

import Foundation
import PledgeAdapters

struct Product: Equatable {
    let name: String
    let price: Int
    var discount: Int?

    var isDiscounted: Bool { discount != nil }

    static let tea = Product(name: "tea", price: 4)
    static let jam = Product(name: "jam", price: 3, discount: 1)
}

enum ShopError: CancellableError {
    case notFound
    case dismissed

    var isCancelled: Bool { self == .dismissed }
}

/// A callback API of the kind that programs wrap in promises.
enum Shop {
    static func find(_ name: String, completion: @escaping (Product?, Error?) -> Void) {
        let product = [Product.tea, .jam].first { $0.name == name }
        completion(product, product == nil ? ShopError.notFound : nil)
    }

    static func pay(_ amount: Int, completion: @escaping (Bool, Error?) -> Void) {
        completion(amount > 0, nil)
    }

    static func logOut(completion: @escaping (Error?) -> Void) {
        completion(nil)
    }
}

func product(_ name: String) -> Promise<Product> {
    return Promise { Shop.find(name, completion: $0.resolve) }
}

func pay(_ amount: Int) -> Promise<Bool> {
    return Promise { Shop.pay(amount, completion: $0.resolve) }
}

func logOut() -> Promise<Void> {
    return Promise { Shop.logOut(completion: $0.resolve) }
}

func catalog() -> Promise<[Product]> {
    return .value([.tea, .jam])
}
