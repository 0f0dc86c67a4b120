import Pledge

private let names = [
    "a map link", "a map(on: queue) link", "a map link on the main actor", "timeout on work that ends first",
    "make, firstly, then, map, done, catch, finally, fulfil", "that whole request on the main actor",
    "make, map, catch, reject",
]

private func inJob(_ body: @escaping @Sendable () -> Int) -> Int {
    PromiseQueue(concurrently: 1).run(on: nil) { Promise.value(body()) }.value ?? 0
}

/// What the carried context costs. From its first job on, a program looks that up for every promise, so these come last.
let jobWorkloads = (linkWorkloads + requestWorkloads).filter { names.contains($0.name) }.flatMap { plain in
    [
        Workload("after a job: \(plain.name)", against: plain.baseline) { count in plain.run(inJob { count }) },
        Workload("inside a job: \(plain.name)", against: plain.baseline) { count in inJob { plain.run(count) } },
    ]
}
