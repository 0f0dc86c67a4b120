import Pledge

/// The `Stages` of one call under their lock, and the loops of its reader, workers and caller.
///
/// Workers live as long as the call, which is several times as fast as a child task for each element.
@usableFromInline @frozen
struct Pipeline<Element: Sendable, Output: Sendable>: Sendable {
    @usableFromInline typealias Transform = @Sendable (Element) async throws -> Output

    @usableFromInline let jobs: MapJobs
    @usableFromInline let stages: Locked<Stages<Element, Output>>

    /// Throws if the call must not begin.
    @inlinable
    init(limit: Int, delivery: Delivery, sharing shared: (() -> Element?)?, at origin: Origin) throws {
        jobs = try MapJobs(limit: limit, at: origin)
        stages = Locked(Stages(limit: limit, delivery: delivery, sharing: shared))
    }

    /// Gives the machine an event, and wakes whoever can go on.
    @inlinable @inline(__always)
    func change<Result>(_ event: (inout Stages<Element, Output>) -> Result) -> Result {
        let (result, wakers) = stages.withLock { (event(&$0), $0.takeWakers()) }
        wakers.worker?.wake()
        wakers.reader?.wake()
        wakers.caller?.wake()
        return result
    }

    @inlinable
    func fail(with error: any Error) {
        change { $0.failure = $0.failure ?? error }
    }

    /// Hands a sleeper to `register`, and suspends until the machine wakes it, which may be at once.
    @inlinable
    nonisolated(nonsending) func sleep(_ register: (inout Stages<Element, Output>, Sleeper) -> Void) async -> ClockHold?
    {
        let sleeper = Sleeper()
        change { register(&$0, sleeper) }
        return await sleeper.untilWoken()
    }

    // MARK: A worker

    @inlinable
    nonisolated(nonsending) func work(_ transform: Transform) async {
        jobs.load?.setAwaitsCurrentTask(true)
        defer { jobs.load?.setAwaitsCurrentTask(false) }
        var hold: ClockHold?
        var hasWoken = false
        while true {
            await holdingVirtualTime {
                hold?.release()
                await drain(hasWoken: hasWoken, transform)
            }
            if stages.withLock({ $0.failure != nil || ($0.isInputOver && $0.inputs.isEmpty) }) { return }
            hold = await sleep { $0.sleepingWorkers.append($1) }
            hasWoken = true
        }
    }

    /// Transforms elements for as long as there are any.
    @inlinable
    nonisolated(nonsending) func drain(hasWoken: Bool, _ transform: Transform) async {
        var slice = TimeSlice()
        var next = change { stages in
            if hasWoken { stages.isWorkerWaking = false }
            return stages.takeItem()
        }
        while let item = next.take() {
            do {
                let environment = try jobs.beginJob()
                let output = try await environment.run(isolation: #isolation) { try await transform(item.element) }
                // A job that fails need not wait for its end, as no other will start.
                if let job = jobs.stoppingJob(in: environment) { await job.end(called: "the end of a job's work") }
                if slice.isUsedUp() { await Task.yield() }
                next = change { stages in
                    stages.finish(item.slot, with: output)
                    return stages.takeItem()
                }
            } catch {
                fail(with: error)
            }
        }
    }

    // MARK: The reader of a stream

    /// Reads `input` in a task of its own, with the workers as its children.
    @inlinable
    func read<Input: AsyncSequence>(_ input: Input, _ transform: @escaping Transform) async
    where Input.Element == Element {
        await withTaskGroup(of: Void.self) { workers in
            let endWait = beginWaitForInput()
            defer { endWait?() }
            var iterator = input.makeAsyncIterator()
            do {
                var wantsInput = true
                while wantsInput {
                    try Task.checkCancellation()
                    let element = try await iterator.next()
                    let needsWorker: Bool
                    (needsWorker, wantsInput) = change { ($0.put(element), $0.wantsInput) }
                    if needsWorker { workers.addTask { await work(transform) } }
                    if wantsInput { continue }
                    await sleep { $0.sleepingReader = $1 }?.release()
                    wantsInput = stages.withLock { $0.wantsInput }
                }
            } catch {
                fail(with: error)
            }
        }
    }

    // MARK: The caller

    /// Hands the outputs to `deliver` until the call is over, and throws its first failure.
    ///
    /// `next` reads a sequence. Without it, `reader` is started to read a stream.
    @inlinable
    func run(
        on isolation: isolated (any Actor)?, reading next: (() -> Element?)?, or reader: (@Sendable () async -> Void)?,
        _ transform: @escaping Transform, deliver: nonisolated(nonsending) (Output) async throws -> Void
    ) async throws {
        await withTaskGroup(of: Void.self, isolation: isolation) { group in
            // A closure runs on its function's actor only if it captures that.
            _ = isolation
            if let reader { group.addTask { await reader() } }
            var hold = ClockHold()
            var slice = TimeSlice()
            steps: while true {
                switch change({ $0.nextStep(reads: next != nil) }) {
                case .startWorker:
                    group.addTask { await work(transform) }
                case .read:
                    let element = next?()
                    if change({ $0.put(element) }) { group.addTask { await work(transform) } }
                case .deliver(let output, let hasFailed):
                    if hasFailed { group.cancelAll() }
                    guard await hand(output, to: deliver, &hold) else { break steps }
                    if slice.isUsedUp() { await Task.yield() }
                case .sleep:
                    hold?.release()
                    hold = await sleep { $0.sleepingCaller = ($1, next != nil) }
                case .end:
                    break steps
                }
            }
            group.cancelAll()
            hold?.release()
        }
        if let failure = stages.withLock({ $0.failure }) { throw failure }
    }

    /// Returns false if no more outputs are wanted. One that comes after a cancellation may have been cut short.
    @inlinable
    nonisolated(nonsending) func hand(
        _ output: Output, to deliver: nonisolated(nonsending) (Output) async throws -> Void, _ hold: inout ClockHold?
    ) async -> Bool {
        await holdingVirtualTime {
            hold?.release()
            defer { hold = ClockHold() }
            do {
                try Task.checkCancellation()
                try await deliver(output)
                return true
            } catch {
                fail(with: error)
                return false
            }
        }
    }
}
