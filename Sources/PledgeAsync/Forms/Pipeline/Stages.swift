import Pledge

/// How far one `map` or `forEach` has come. A *reader* puts elements in, *workers* turn them into outputs, and the *caller*
/// takes those out. Each sleeps while it has nothing to do, and `takeWakers()` says after every event who must wake.
@usableFromInline @frozen
struct Stages<Element: Sendable, Output: Sendable> {
    /// An element, and the slot that is kept for its output if the order matters.
    @usableFromInline typealias Item = (element: Element, slot: Int?)

    /// What the caller must do next.
    @usableFromInline @frozen
    enum Step {
        case deliver(Output, hasFailed: Bool)
        case read, startWorker, sleep, end
    }

    @usableFromInline let limit: Int
    @usableFromInline let delivery: Delivery

    /// Gives the next element of a plain sequence, which workers read for themselves.
    @usableFromInline let shared: (() -> Element?)?

    /// How many more elements may be read now, and how many that is when none is under way.
    @usableFromInline var room: Int
    @usableFromInline let fullRoom: Int
    @usableFromInline var inputs: Slots<Element> = Slots()
    @usableFromInline var outputs: Slots<Output> = Slots()

    /// Whether the caller has an output, whose room comes back with its next step.
    @usableFromInline var isDelivering: Bool = false
    @usableFromInline var isInputOver: Bool = false
    @usableFromInline var failure: (any Error)?

    @usableFromInline var workerCount: Int = 0
    @usableFromInline var busyCount: Int = 0

    @usableFromInline var sleepingWorkers: [Sleeper] = []
    @usableFromInline var sleepingReader: Sleeper?
    @usableFromInline var sleepingCaller: (sleeper: Sleeper, reads: Bool)?

    /// Workers wake one after another, so that quick work is left to few of them.
    @usableFromInline var isWorkerWaking: Bool = false

    @inlinable
    init(limit: Int, delivery: Delivery, sharing shared: (() -> Element?)?) {
        self.limit = limit
        self.delivery = delivery
        self.shared = shared
        fullRoom = delivery == .atEnd ? limit : min(limit, .max / 4) * 4
        room = fullRoom
    }

    /// Whether no more elements will be read.
    @inlinable var isClosed: Bool { isInputOver || failure != nil }

    /// Whether nothing is under way any more, or there has been a failure.
    @inlinable var isOver: Bool { failure != nil || (isInputOver && room == fullRoom) }

    // MARK: The reader

    /// Only the reader starts workers, so it reads a plain sequence too until there are enough.
    @inlinable var wantsInput: Bool { !isClosed && room > 0 && (shared == nil || workerCount < limit) }

    /// Takes an element, or `nil` for the end. Returns whether the reader must start a worker.
    @inlinable
    mutating func put(_ element: Element?) -> Bool {
        guard let element = count(element) else { return false }
        inputs.append(element)
        guard workerCount < limit, workerCount - busyCount < inputs.count else { return false }
        workerCount += 1
        return true
    }

    @inlinable
    mutating func count(_ element: Element?) -> Element? {
        if element == nil { isInputOver = true } else { room -= 1 }
        return element
    }

    // MARK: The workers

    @inlinable var canShare: Bool { shared != nil && !isInputOver && room > 0 }

    @inlinable
    mutating func takeItem() -> Item? {
        guard failure == nil, let element = inputs.removeFirst() ?? (canShare ? count(shared?()) : nil) else {
            return nil
        }
        busyCount += 1
        return (element, delivery == .asTheyCome ? nil : outputs.append(nil))
    }

    /// What comes after a failure is dropped, as its cancellation may have cut it short.
    @inlinable
    mutating func finish(_ slot: Int?, with output: Output) {
        busyCount -= 1
        guard failure == nil else { return }
        if let slot { outputs.fill(slot, with: output) } else { outputs.append(output) }
        if delivery == .atEnd { room += 1 }
    }

    // MARK: The caller

    @inlinable var hasOutput: Bool { delivery != .atEnd && outputs.hasFirst }

    /// Outputs come first, also those from before a failure.
    @inlinable
    mutating func nextStep(reads: Bool) -> Step {
        if isDelivering { room += 1 }
        let output = hasOutput ? outputs.removeFirst() : nil
        isDelivering = output != nil
        if let output { return .deliver(output, hasFailed: failure != nil) }
        // This ends as soon as there are more elements than free workers.
        while reads, wantsInput {
            guard let shared else { return .read }
            if put(shared()) { return .startWorker }
        }
        return isOver ? .end : .sleep
    }

    // MARK: Waking

    @inlinable
    mutating func takeWakers() -> (worker: Sleeper?, reader: Sleeper?, caller: Sleeper?) {
        // While the caller has more than a round of outputs to take, reading can wait, and then go on in a batch.
        let refills = !hasOutput || outputs.count <= limit
        let wakesWorker =
            !isWorkerWaking && !sleepingWorkers.isEmpty && (isClosed || !inputs.isEmpty || (refills && canShare))
        let wakesCaller = sleepingCaller.map { isOver || hasOutput || ($0.reads && wantsInput) } ?? false
        if wakesWorker { isWorkerWaking = true }
        return (
            wakesWorker ? sleepingWorkers.removeLast() : nil,
            isClosed || (refills && wantsInput) ? sleepingReader.take() : nil,
            wakesCaller ? sleepingCaller.take()?.sleeper : nil
        )
    }
}

/// When the caller gets the outputs.
@usableFromInline @frozen
enum Delivery {
    case asTheyCome, inOrder

    /// All together and in order. Then an element is read only when there is a place for it.
    case atEnd
}
