import Foundation
import PledgeAdapters
import TestSupport
import Testing

#if os(macOS) || os(Linux)
    /// An output that the caller has set goes there.
    @Suite(.strict, .timeLimit(.minutes(5))) struct ProcessOutputTests {
        @Test func aFileGetsItsOutputAndStaysOpen() async throws {
            let folder = try Folder(contents: Data())
            let (process, file) = (script("printf out; printf err >&2"), try FileHandle(forWritingTo: folder.file))
            process.standardOutput = file
            let (out, err) = try await process.launch(.promise).async()
            try file.write(contentsOf: Data("!".utf8))
            #expect([out.data, err.data] == [Data(), Data("err".utf8)])
            #expect(try folder.contents() == ["file": Data("out!".utf8)])
            #expect(process.standardOutput as? FileHandle === file)
        }

        @Test func aPipeCanBeReadWhileTheCommandRuns() async throws {
            let (process, input, output) = (script("printf a; read line; printf b >&2"), Pipe(), Pipe())
            (process.standardInput, process.standardOutput, process.standardError) = (input, output, output)
            let run = process.launch(.promise)
            #expect(try await onSmallStack { output.fileHandleForReading.availableData } == Data("a".utf8))
            #expect(run.isPending)
            try input.fileHandleForWriting.write(contentsOf: Data("\n".utf8))
            #expect(try await onSmallStack { try output.fileHandleForReading.readToEnd() } == Data("b".utf8))
            #expect(try await run.async().out.data.isEmpty)
        }

        @Test func theNullDeviceTakesMoreThanTheLimit() async throws {
            let process = script("printf 12345 && printf 6 >&2")
            process.standardOutput = FileHandle.nullDevice
            #expect(try await process.launch(.promise, limit: 1).async().err.data == Data("6".utf8))
        }

        @Test func aProcessThatCouldNotStartCollectsItsOutputAtTheNextTry() async throws {
            let process = program("/no/such/program", ["-c", "printf out"])
            await #expect(throws: (any Error).self) { try await process.launch(.promise).async() }
            process.executableURL = URL(fileURLWithPath: "/bin/sh")
            #expect(try await process.launch(.promise).async().out.data == Data("out".utf8))
        }

        #if os(Linux)
            @Test func errorsCanGoToTheProgramsOwnOutput() async {
                let ending = await #expect(processExitsWith: .success, observing: [\.standardOutputContent]) {
                    for _ in 1...10 {
                        let process = script("printf out; printf '<err>' >&2")
                        process.standardError = FileHandle.standardOutput
                        let output = try await process.launch(.promise).async().out.data
                        #expect(output == Data("out".utf8))
                    }
                }
                let text = String(decoding: ending?.standardOutputContent ?? [], as: UTF8.self)
                #expect(text.contains(String(repeating: "<err>", count: 10)))
            }

            @Test func aClosedOutputRejects() async throws {
                let (process, pipe) = (script("printf lost"), Pipe())
                try pipe.fileHandleForWriting.close()
                process.standardOutput = pipe
                #expect(
                    await #expect(throws: POSIXError.self) { try await process.launch(.promise).async() }?.code
                        == .EBADF)
            }
        #endif
    }
#endif
