internal import CPledge
import Foundation

/// The regular file that a download replaces or makes, once symbolic links have been followed.
struct Destination: Sendable {
    /// As many as Linux follows.
    private static let linkLimit: Int = 40

    let url: URL
    /// Nil if there is no file yet.
    private let old: FileStatus?

    /// The permissions to make its replacement with. That stays private until it has the old file's owner.
    var initialPermissions: mode_t { old == nil ? 0o666 : 0o600 }

    /// Throws if `given` leads to something other than a regular file, such as a folder, a FIFO or a device.
    init(_ given: URL) throws {
        var url = given
        for _ in 0...Self.linkLimit {
            let status = FileStatus(of: url)
            if let status, status.type == .typeSymbolicLink {
                url = try Self.follow(url, ownedBy: status.owner)
                continue
            }
            // A link such as `/dev/stdout` can lead to something that has no path.
            guard status.map({ $0.type == .typeRegular }) ?? !FileManager.default.fileExists(atPath: given.path) else {
                throw CocoaError(.fileWriteUnknown, at: given, because: "It is not a regular file")
            }
            self.url = url
            old = status
            return
        }
        throw CocoaError(errno: ELOOP, at: given, isWritten: true)
    }

    /// Makes `file` as like the old file as the system allows, less anything that grants privileges.
    func passAttributes(to file: OpenFile) {
        guard let old else { return }
        #if os(Linux)
            copyExtendedAttributes(to: file)
        #endif
        let keepsGroup = fchown(file.descriptor, .max, old.group) == 0
        // Another group gets no more than everyone had.
        let groupPermissions = old.permissions & (keepsGroup ? 0o070 : (old.permissions & 0o007) << 3)
        fchmod(file.descriptor, old.permissions & 0o707 | groupPermissions)
        _ = fchown(file.descriptor, old.owner, .max)
    }

    /// Takes setuid and setgid from the old file, open as `file`. A write by the superuser would leave them.
    func dropPrivileges(of file: OpenFile) {
        if let old, old.permissions & 0o6000 != 0 { fchmod(file.descriptor, old.permissions & 0o777) }
    }

    /// Refuses a link that a stranger has put in a folder such as `/tmp`, as Linux does with `protected_symlinks`. It
    /// would let them choose which file is replaced.
    private static func follow(_ link: URL, ownedBy owner: uid_t) throws -> URL {
        let folder = link.deletingLastPathComponent()
        let stickyAndPublic: mode_t = 0o1002
        if let status = FileStatus(of: folder.resolvingSymlinksInPath()),
            status.permissions & stickyAndPublic == stickyAndPublic, owner != geteuid(), owner != status.owner
        {
            throw CocoaError(.fileWriteNoPermission, at: link, because: "It is another user's link in a shared folder")
        }
        let target = try FileManager.default.destinationOfSymbolicLink(atPath: link.path)
        return URL(fileURLWithPath: target.hasPrefix("/") ? target : "\(folder.path)/\(target)")
    }

    #if os(Linux)
        /// Copies the user's attributes and the access list. Others, such as capabilities, vouch for the old contents.
        private func copyExtendedAttributes(to file: OpenFile) {
            // Neither a list nor a value can be longer.
            let capacity = 65_536
            var buffer = [UInt8](repeating: 0, count: capacity)
            let listSize = max(pledge_llistxattr(url.path, &buffer, capacity), 0)
            let names = buffer[..<listSize].split(separator: 0).map { String(decoding: $0, as: UTF8.self) }
            for name in names where name.hasPrefix("user.") || name == "system.posix_acl_access" {
                let size = pledge_lgetxattr(url.path, name, &buffer, capacity)
                if size >= 0 { _ = pledge_fsetxattr(file.descriptor, name, buffer, size) }
            }
        }
    #endif
}
