/// Chains that one walk cancels together. It forgets each that settles.
final class CancellationGroup: Lockable, @unchecked Sendable {  // Sound: the lock guards the variables.
    final class Member: LineMember, @unchecked Sendable {  // Sound: adds only constants.
        let box: AnyBox

        /// A chain that the group may yet cancel can still be reached.
        private let promise: AnyObject

        fileprivate init(_ box: AnyBox, promise: AnyObject) {
            self.box = box
            self.promise = promise
        }
    }

    private var members: Line<Member> = Line()
    private var isClosed: Bool = false

    /// The job that each chain holds until it settles, if any.
    private let job: Job?

    init(holding job: Job? = nil) {
        self.job = job
    }

    var isCancelled: Bool { locked { isClosed } }

    /// Adds the chain that ends in `box`, or cancels it if the group has been cancelled.
    func add(_ box: AnyBox, promise: AnyObject) {
        let member = Member(box, promise: promise)
        let hold = job?.hold(for: box.origin)
        let isAdded = locked {
            if !isClosed { members.append(member) }
            return !isClosed
        }
        if !isAdded { Cancellation.cancel(box) }
        box.observe(claims: false) {
            self.forget(member)
            hold?.release()
        }
    }

    private func forget(_ member: Member) {
        locked {
            if member.isInLine { members.remove(member) }
        }
    }

    /// Closes the group, and gives its members in the order they were added. Only a walk calls this.
    func takeMembers() -> [Member] {
        locked {
            isClosed = true
            return members.removeAll()
        }
    }
}
