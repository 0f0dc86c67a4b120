import Foundation
import Pledge

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension URLSession {
    /// Sends a request, and gives the response with its body.
    ///
    /// ```swift
    /// URLSession.shared.dataTask(.promise, with: request).validate().decode(User.self)
    /// ```
    ///
    /// The request starts at once. Any HTTP status fulfils the promise: add `validate()` to reject those outside
    /// 200–299. A request that gets no complete response rejects with a `URLError`. Cancelling the promise stops the
    /// request and closes its connection.
    ///
    /// A body of more than `limit` bytes after decompression, 512 MiB unless given, stops the request and rejects with
    /// `URLError.dataLengthExceedsMaximum`.
    public func dataTask(
        _: PromiseNamespace, with request: URLRequest, limit: Int = 512 << 20, file: StaticString = #fileID,
        line: UInt = #line
    ) -> Promise<(data: Data, response: URLResponse)> {
        Transfer.start(request, in: self, limit: limit, file: file, line: line)
    }

    /// Sends a GET request to `url`, and gives the response with its body.
    ///
    /// Fulfils, rejects and cancels as the form that takes a `URLRequest` does.
    public func dataTask(
        _: PromiseNamespace, with url: URL, limit: Int = 512 << 20, file: StaticString = #fileID, line: UInt = #line
    ) -> Promise<(data: Data, response: URLResponse)> {
        dataTask(.promise, with: URLRequest(url: url), limit: limit, file: file, line: line)
    }

    /// Sends `data` as the body of a request, and gives the response with its body.
    ///
    /// A GET cannot have a body, so a request that still has that method is sent as a POST. Any HTTP status fulfils
    /// the promise; a request that gets no complete response rejects with a `URLError`. Cancelling the promise stops
    /// the upload and closes its connection. A response's body of more than `limit` bytes, 512 MiB unless given,
    /// rejects with `URLError.dataLengthExceedsMaximum`.
    ///
    /// `progress` is told how much of `data` has been sent, on the actor where it was written. `TransferProgress`
    /// has the details.
    public func uploadTask(
        _: PromiseNamespace, with request: URLRequest, from data: Data, limit: Int = 512 << 20,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(data: Data, response: URLResponse)> {
        Transfer.start(
            request, in: self, uploading: .data(data), limit: limit, progress: progress, file: file, line: line,
            isolation: isolation)
    }

    /// Sends `data` to `url` as the body of a POST, and gives the response with its body.
    ///
    /// Reports progress, fulfils, rejects and cancels as the form that takes a `URLRequest` does.
    public func uploadTask(
        _: PromiseNamespace, with url: URL, from data: Data, limit: Int = 512 << 20,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(data: Data, response: URLResponse)> {
        uploadTask(
            .promise, with: URLRequest(url: url), from: data, limit: limit, progress: progress, file: file, line: line,
            isolation: isolation)
    }

    /// Sends the file at `fileURL` as the body of a request, and gives the response with its body.
    ///
    /// The file is read as it is sent, so leave it unchanged until the promise has settled. A redirect that keeps the
    /// method, or a challenge, sends all of it again. A file that is missing or unreadable rejects with a `CocoaError`
    /// that names it. Otherwise this reports progress, fulfils, rejects and cancels as the form that takes `Data` does.
    public func uploadTask(
        _: PromiseNamespace, with request: URLRequest, fromFile fileURL: URL, limit: Int = 512 << 20,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(data: Data, response: URLResponse)> {
        Transfer.start(
            request, in: self, uploading: .file(try UploadFile(fileURL)), limit: limit, progress: progress, file: file,
            line: line, isolation: isolation)
    }

    /// Sends the file at `fileURL` to `url` as the body of a POST, and gives the response with its body.
    ///
    /// Reports progress, fulfils, rejects and cancels as the form that takes a `URLRequest` does.
    public func uploadTask(
        _: PromiseNamespace, with url: URL, fromFile fileURL: URL, limit: Int = 512 << 20,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(data: Data, response: URLResponse)> {
        uploadTask(
            .promise, with: URLRequest(url: url), fromFile: fileURL, limit: limit, progress: progress, file: file,
            line: line, isolation: isolation)
    }

    /// Sends a request, saves the response's body at `saveLocation`, and gives that location with the response.
    ///
    /// A file that is already there is replaced in one step, once the last byte has arrived. Until then a failure or
    /// a cancellation closes the connection, leaves `saveLocation` as it was, and leaves no temporary file. The
    /// response to a request with a `Range` field is only that range, and so is the file.
    ///
    /// A symbolic link is written through. The new file has the old one's owner, group and permissions where the
    /// system allows, and is never setuid or setgid. The request asks for no compression unless it or its session has
    /// an `Accept-Encoding` field.
    ///
    /// A status outside 200–299, a 204, a 205, or a 206 when no range was
    /// asked for rejects with `HTTPStatusError`, which has the body's first mebibyte. A HEAD, or a request that gets no
    /// complete response, rejects with a `URLError`, and a destination that cannot be written, or is not a regular file,
    /// with a `CocoaError`.
    ///
    /// `progress` is told how much has been saved, on the actor where it was written. `TransferProgress` has the
    /// details.
    public func downloadTask(
        _: PromiseNamespace, with request: URLRequest, to saveLocation: URL,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(saveLocation: URL, response: URLResponse)> {
        Transfer.start(
            request, in: self, savingTo: saveLocation, limit: Transfer.errorPageLimit, progress: progress, file: file,
            line: line, isolation: isolation
        )
        .map(on: nil, file: file, line: line) { (saveLocation: saveLocation, response: $0.response) }
    }

    /// Sends a GET request to `url`, saves the response's body at `saveLocation`, and gives that location with the
    /// response.
    ///
    /// Reports progress, fulfils, rejects and cancels as the form that takes a `URLRequest` does.
    public func downloadTask(
        _: PromiseNamespace, with url: URL, to saveLocation: URL,
        @_inheritActorContext progress: TransferProgress.Handler? = nil,
        file: StaticString = #fileID, line: UInt = #line, isolation: (any Actor)? = #isolation
    ) -> Promise<(saveLocation: URL, response: URLResponse)> {
        downloadTask(
            .promise, with: URLRequest(url: url), to: saveLocation, progress: progress, file: file, line: line,
            isolation: isolation)
    }
}
