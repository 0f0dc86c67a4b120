import Foundation
import PledgeAdapters

let transcript = Transcript()
let queue = OperationQueue()
queue.maxConcurrentOperationCount = 1

// A plain block operation would be finished when its block returned, and "second sync" would overtake "first async".
queue.addOperation(
    AsyncBlockOperation { finish in
        transcript.print("first sync")
        DispatchQueue.global().asyncAfter(deadline: .now() + 0.3) {
            transcript.print("first async")
            finish()
        }
    })

// The same with a promise: the operation is finished when that has settled.
let second = queue.addOperation(.promise) {
    transcript.print("second sync")
    return after(.milliseconds(100)).done { transcript.print("second async") }
}

try await second.async()
precondition(transcript.lines == ["first sync", "first async", "second sync", "second async"], "Out of order")
