import Foundation
import PledgeCompat
import TestSupport
import Testing

@Suite(.strict) struct NameTests {
    @available(*, deprecated)
    @Test func oldResultsSettleAPromiseAndComeOutOfOne() async {
        let shelf = Shelf(books: [.atlas])
        let results = Recorder<Result<Book>>()
        await shelf.find(.promise, "Atlas").report { results.record($0) }.async()
        await shelf.find(.promise, "Primer").report { results.record($0) }.async()
        #expect(results.elements.map(\.isFulfilled) == [true, false])
        #expect((try? results.elements[0].get()) == .atlas)
        #expect(throws: PMKError.emptySequence) { try results.elements[1].get() }
    }

    @available(*, deprecated)
    @Test func oldPatternsMatchWhatOldCallsThrow() async {
        let (gate, open) = Promise<Int>.pending()
        let ring = Recorder<Promise<Int>>()
        let returnsItself = gate.then(on: nil) { _ in ring.elements[0] }
        ring.record(returnsItself)
        open.fulfill(1)

        let failures: [Promise<Int>] = [
            Promise { $0.resolve(nil as Int?, nil) },
            returnsItself,
            race([Promise<Int>]()),
            Promise.value("x").compactMap { Int($0) },
            Promise.value([Int]()).firstValue,
            race(fulfilled: [Promise.failure()]),
            Promise.never.expiring(after: 0),
            Promise(error: PMKError.cancelled),
        ]
        let names = when(resolved: failures).mapValues { result -> String in
            do {
                return "\(try result.get())"
            } catch PMKError.invalidCallingConvention {
                return "callback"
            } catch PMKError.returnedSelf {
                return "self"
            } catch PMKError.badInput {
                return "input"
            } catch PMKError.compactMap(let value, let type) {
                return "\(value) is no \(type)"
            } catch PMKError.emptySequence {
                return "empty"
            } catch PMKError.noWinner {
                return "no winner"
            } catch PMKError.timedOut {
                return "late"
            } catch PMKError.cancelled {
                return "cancelled"
            } catch {
                return "\(error)"
            }
        }
        let expected = ["callback", "self", "input", "x is no Int", "empty", "no winner", "late", "cancelled"]
        #expect(await names.async() == expected)
    }

    @available(*, deprecated)
    @Test func noWinnerIsAValueAndStillACaseWithErrors() {
        let error = race(fulfilled: [Promise<Int>.failure(7)]).error
        #expect(error as? PMKError == PMKError.noWinner)
        guard case PMKError.noWinner(let errors)? = error else { return #expect(Bool(false), "\(error as Any)") }
        #expect(errors as? [TestError] == [TestError(7)])
        #expect(PMKError.noWinner(errors).debugDescription == PMKError.noWinner(errors).description)
    }

    @available(*, deprecated)
    @Test func theQualifierReachesEveryJoin() async throws {
        let (one, two, sure) = (Promise.value(1), Promise.value(2), Guarantee.value(3))
        #expect(try await one.when(also: Promise.value("a")).map { "\($0)\($1)" }.async() == "1a")
        #expect(try await PromiseKit.when(fulfilled: one, two, sure).async() == (1, 2, 3))
        #expect(try await PromiseKit.when(fulfilled: one, two, sure, one).async() == (1, 2, 3, 1))
        #expect(try await PromiseKit.when(fulfilled: one, two, sure, one, two).async() == (1, 2, 3, 1, 2))
        #expect(PromiseKit.when(fulfilled: [one, two]).value == [1, 2])
        #expect(PromiseKit.when(fulfilled: [one, sure] as [any Thenable]).value as? [Int] == [1, 3])
        #expect(PromiseKit.when(fulfilled: [one, two].makeIterator(), concurrently: 1).value == [1, 2])
        #expect(PromiseKit.when(resolved: one, .failure()).value?.map(\.isFulfilled) == [true, false])
        #expect(PromiseKit.when(resolved: [one, two].makeIterator(), concurrently: 1).value?.count == 2)
        #expect(PromiseKit.when(guarantees: [sure, sure]).value == [3, 3])
        #expect(PromiseKit.when(guarantees: sure, Guarantee.value("a")).value?.1 == "a")
        #expect(PromiseKit.when(sure, sure).value == [3, 3])

        let nothing: [Promise<Void>] = [
            PromiseKit.when(fulfilled: [Promise(), Promise()]), PromiseKit.when(fulfilled: Promise(), Promise()),
            PromiseKit.when(fulfilled: Guarantee(), Guarantee()), Promise(PromiseKit.when(guarantees: [Guarantee()])),
            Promise(PromiseKit.when(Guarantee(), Guarantee())),
        ]
        #expect(nothing.allSatisfy { $0.isFulfilled })
    }

    @available(*, deprecated)
    @Test func theQualifierReachesTheOtherFunctions() async {
        let (one, sure) = (Promise.value(1), Guarantee.value(3))
        #expect(PromiseKit.firstly { one }.value == 1)
        #expect(PromiseKit.race(.never, one).value == 1)
        #expect(PromiseKit.race([one]).value == 1)
        #expect(PromiseKit.race(fulfilled: [.failure(), one]).value == 1)
        #expect({ try? PromiseKit.hang(one) }() == 1)
        let later = PromiseKit.firstly { PromiseKit.after(.milliseconds(1)) }.then { PromiseKit.race(sure, sure) }
        #expect(await later.async() == 3)
    }

    @available(*, deprecated)
    @Test func aReportNamesTheCallerOfAQualifiedFunction() {
        let reports = Reports.during { _ = PromiseKit.race([Promise<Int>]()) }
        guard case .unhandledRejection(_, let file, _)? = reports.last else {
            return #expect(Bool(false), "\(reports)")
        }
        #expect(file == #fileID)
    }

    @available(*, deprecated)
    @Test func joinsAndRejectionsServeAsFunctions() async throws {
        let inputs = Promise.value([Promise.value(1), .value(2)])
        #expect(try await inputs.then(when(fulfilled:)).async() == [1, 2])
        #expect(try await inputs.then(when(resolved:)).async().count == 2)
        let nothing: Promise<Void> = Promise.value([Promise()]).then(when(fulfilled:))
        try await nothing.async()
        #expect([TestError(4)].map(Promise<Int>.init(error:))[0].testError == TestError(4))
    }

    @available(*, deprecated)
    @Test(arguments: [-1, 0, 2]) func aLimitedJoinCanBeAGuarantee(limit: Int) async {
        let inputs = [Promise.value(1), .failure()].makeIterator()
        let results: Guarantee<[Result<Int>]> = when(resolved: inputs, concurrently: limit)
        #expect(await results.async().map(\.isFulfilled) == [true, false])
    }
}
