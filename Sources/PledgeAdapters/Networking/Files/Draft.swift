import Foundation

/// The file that a download is written to, and the way from there to its destination.
///
/// It lies beside the destination if it can, because a rename is atomic only within one file system.
struct Draft: Sendable {
    private enum Place {
        case beside(URL)
        #if canImport(Darwin)
            /// In a folder of its own that the system provides on the destination's volume, and clears if we die.
            case replacementFolder(URL)
        #else
            /// In the temporary folder and without a name, so that it ends with the process.
            case nameless
        #endif
    }

    let file: OpenFile
    private let place: Place
    private let destination: Destination

    init(for destination: Destination) throws {
        self.destination = destination
        let draft: (file: OpenFile, place: Place)
        do {
            draft = try Self.makeBeside(destination)
        } catch let error as CocoaError where [.fileWriteNoPermission, .fileWriteVolumeReadOnly].contains(error.code) {
            guard let elsewhere = try? Self.makeElsewhere(for: destination) else { throw error }
            draft = elsewhere
        }
        file = draft.file
        place = draft.place
    }

    /// After an error, call `remove()`.
    func replaceDestination() throws {
        // Something else may have taken its place during the download.
        let destination = try Destination(destination.url)
        switch place {
        case .beside(let location): try move(location, to: destination)
        #if canImport(Darwin)
            case .replacementFolder(let location):
                try move(location, to: destination)
                rmdir(location.deletingLastPathComponent().path)
        #else
            case .nameless: try overwrite(destination)
        #endif
        }
    }

    func remove() {
        switch place {
        case .beside(let location): unlink(location.path)
        #if canImport(Darwin)
            case .replacementFolder(let location):
                unlink(location.path)
                rmdir(location.deletingLastPathComponent().path)
        #else
            case .nameless: break
        #endif
        }
    }

    private func move(_ location: URL, to destination: Destination) throws {
        destination.passAttributes(to: file)
        try file.check { rename(location.path, destination.url.path) }
    }

    private static func create(in folder: URL, for destination: Destination) throws -> (OpenFile, URL) {
        let location = folder.appendingPathComponent(Leftovers.newName())
        let flags = O_RDWR | O_CREAT | O_EXCL
        let file = try OpenFile(
            location, for: destination.url, flags: flags, permissions: destination.initialPermissions)
        return (file, location)
    }

    private static func makeBeside(_ destination: Destination) throws -> (OpenFile, Place) {
        let folder = destination.url.deletingLastPathComponent()
        #if canImport(Darwin) && !os(macOS)
            // iOS ends an app that is suspended while it has locked a file in a container that it shares.
            let home = URL(fileURLWithPath: NSHomeDirectory()).resolvingSymlinksInPath().path
            guard folder.resolvingSymlinksInPath().path.hasPrefix(home + "/") else {
                return try makeElsewhere(for: destination)
            }
        #endif
        Leftovers.sweep(folder)
        while true {
            let (file, location) = try create(in: folder, for: destination)
            if Leftovers.protect(file, at: location) { return (file, .beside(location)) }
        }
    }

    #if canImport(Darwin)
        private static func makeElsewhere(for destination: Destination) throws -> (OpenFile, Place) {
            let folder = try FileManager.default.url(
                for: .itemReplacementDirectory, in: .userDomainMask,
                appropriateFor: destination.url.deletingLastPathComponent(), create: true)
            let (file, location) = try create(in: folder, for: destination)
            return (file, .replacementFolder(location))
        }
    #else
        private static func makeElsewhere(for destination: Destination) throws -> (OpenFile, Place) {
            _ = try OpenFile(destination.url, for: destination.url, flags: O_WRONLY)
            let folder = FileManager.default.temporaryDirectory
            let (file, location) = try create(in: folder, for: destination)
            unlink(location.path)
            return (file, .nameless)
        }

        /// Linux cannot replace a file in one step without writing its folder. What lies beyond the old end is copied
        /// first, so that a full disk shows while every old byte is still there.
        private func overwrite(_ destination: Destination) throws {
            let target = try OpenFile(destination.url, for: destination.url, flags: O_WRONLY)
            destination.dropPrivileges(of: target)
            let oldSize = try target.size()
            let newSize = try file.size()
            let overlap = min(oldSize, newSize)
            do {
                try file.forEachPiece(in: overlap..<newSize, target.write)
                try target.synchronize()
            } catch {
                _ = ftruncate(target.descriptor, off_t(oldSize))
                throw error
            }
            try file.forEachPiece(in: 0..<overlap, target.write)
            try target.check { ftruncate(target.descriptor, off_t(newSize)) }
            try target.synchronize()
        }
    #endif
}
