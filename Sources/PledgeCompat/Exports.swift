// Every top-level name of Pledge and its adapters but `PromiseError`, which would collide with a ported program's own.
// Extensions come along by themselves. .ci/check-compat finds a name that is missing.

@_exported import struct Pledge.Backoff
@_exported import protocol Pledge.CancellableError
@_exported import class Pledge.CancellationScope
@_exported import protocol Pledge.CatchMixin
@_exported import enum Pledge.CatchPolicy
@_exported import protocol Pledge.Dispatcher
@_exported import class Pledge.Finalizer
@_exported import class Pledge.Guarantee
@_exported import class Pledge.LatestFlight
@_exported import enum Pledge.LogEvent
@_exported import enum Pledge.Losers
@_exported import class Pledge.PledgeConfiguration
@_exported import class Pledge.Promise
@_exported import class Pledge.PromiseBatcher
@_exported import class Pledge.PromiseCache
@_exported import struct Pledge.PromiseHandler
@_exported import enum Pledge.PromiseNamespace
@_exported import class Pledge.PromiseQueue
@_exported import struct Pledge.PromiseTrace
@_exported import class Pledge.Resolver
@_exported import protocol Pledge.RetriableError
@_exported import class Pledge.SingleFlight
@_exported import protocol Pledge.Thenable
@_exported import func Pledge.after
@_exported import var Pledge.conf
@_exported import func Pledge.firstly
@_exported import func Pledge.race
@_exported import func Pledge.retry
@_exported import func Pledge.when
@_exported import func Pledge.withCancellationScope
@_exported import func Pledge.withDefaultDispatcher
@_exported import func Pledge.withResource
@_exported import class PledgeAdapters.AsyncBlockOperation
@_exported import class PledgeAdapters.AsyncOperation
@_exported import struct PledgeAdapters.HTTPStatusError
@_exported import class PledgeAdapters.PromiseOperation
@_exported import struct PledgeAdapters.TransferProgress
@_exported import func PledgeAdapters.when
@_exported import func PledgeAsync.withResource
@_exported import func PledgeAsync.withRetry
@_exported import func PledgeAsync.withTimeout

#if canImport(FoundationEssentials)
    @_exported import func PledgeAdapters.hang
#else
    @_exported import func Pledge.hang
#endif
