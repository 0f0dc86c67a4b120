#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    /// The body of one request, read piece by piece as it is sent.
    struct RequestBody {
        private enum Source {
            case data(Data)
            case file(UploadFile)
            case stream(InputStream)
        }

        /// Nil for a stream of unknown length, which is sent in chunks.
        let size: Int64?
        /// The `Content-Type` of a request that names none.
        let usualType: String?
        private let source: Source
        private var offset: Int64 = 0
        /// Open only from the first byte to the last, so that an upload which waits uses no descriptor.
        private var file: OpenFile?

        /// Nil for a GET. Any other request has a body, if only an empty one.
        init?(of request: URLRequest, uploading upload: Upload?) throws {
            let form = request.httpMethod == "POST" ? "application/x-www-form-urlencoded" : nil
            switch (upload, request.httpBodyStream) {
            case (.data(let data), _):
                self.init(.data(data), size: Int64(data.count), usualType: nil)
            case (.file(let file), _):
                self.init(.file(file), size: file.size, usualType: "application/octet-stream")
            case (nil, let stream?):
                let size = request.value(forHTTPHeaderField: "Content-Length").flatMap { Int64($0) }
                self.init(.stream(stream), size: size, usualType: form)
            case (nil, nil):
                let data = request.httpBody ?? Data()
                self.init(.data(data), size: Int64(data.count), usualType: data.isEmpty ? nil : form)
            }
            guard request.httpMethod == "GET" else { return }
            // Foundation gives this code on every system.
            guard size == 0 else { throw URLError(.dataLengthExceedsMaximum, because: "A GET cannot have a body") }
            return nil
        }

        private init(_ source: Source, size: Int64?, usualType: String?) {
            self.source = source
            self.size = size
            self.usualType = usualType
        }

        /// Goes back to the start, unless this is a stream that has been read.
        mutating func rewind() -> Bool {
            if case .stream = source { return offset == 0 }
            offset = 0
            return true
        }

        /// Gives the number of bytes that it has read, which is zero only at the end.
        mutating func read(into space: UnsafeMutableRawBufferPointer) throws -> Int {
            let wanted = Int(min(Int64(space.count), (size ?? .max) - offset))
            guard wanted > 0, let start = space.baseAddress else { return 0 }
            let buffer = UnsafeMutableRawBufferPointer(start: start, count: wanted)
            let count: Int
            switch source {
            case .data(let data):
                count = data.dropFirst(Int(offset)).copyBytes(to: buffer, count: wanted)
            case .file(let upload):
                let file = try file ?? upload.open()
                count = try file.read(into: buffer, at: offset)
                self.file = offset + Int64(count) < upload.size ? file : nil
            case .stream(let stream):
                if offset == 0 { stream.open() }
                count = start.withMemoryRebound(to: UInt8.self, capacity: wanted) { stream.read($0, maxLength: wanted) }
                // A server would wait for the rest of a body that ends before its length.
                guard count > 0 || (count == 0 && size == nil) else { throw URLError(.requestBodyStreamExhausted) }
            }
            offset += Int64(count)
            return count
        }
    }

    extension UploadFile {
        fileprivate func open() throws -> OpenFile {
            let file = try OpenFile(reading: url)
            guard try file.size() == size else { throw CocoaError(changed: url) }
            return file
        }
    }
#endif
