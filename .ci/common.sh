# Sourced by every script here: strict mode, the repository's root as the working directory, a temporary directory that
# is removed on exit, and the helpers that several scripts share.
# shellcheck shell=bash

set -euo pipefail
shopt -s nullglob inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# Where .ci/build puts its modules and executables.
built=.build/strict/debug

# The flags with which swiftc finds those modules. A client of Pledge must also find the C module that it imports.
search_paths=(-I "$built/Modules" -I "$built/CPledge.build")

fail() {
    echo "error: $*" >&2
    exit 1
}

# The names of the library products, one a line. Each is also the name of its module.
libraries() {
    swift package describe | awk '/^Products:/, /^Targets:/ { if ($1 == "Name:") name = $2; if ($1 == "Library:") print name }'
}

# The libraries that the manual's code may assume. PledgeCompat hides Swift's `Result`, so a page must ask for it.
assumed_libraries() {
    libraries | grep -vx PledgeCompat
}

# The Markdown files that users read, one a line.
pages() {
    find README.md Sources -name '*.md' | sort
}

# Prints a page's Swift blocks, each with a directive that makes diagnostics name the page's own lines.
blocks() {
    awk '
        /^ *```swift/ { inside = 1; block = "#sourceLocation(file: \"" FILENAME "\", line: " FNR + 1 ")\n"; next }
        inside && /^ *```/ { inside = 0; if (block !~ /\.(package\(url|product\(name):/) printf "%s", block }
        inside { block = block $0 "\n" }
    ' "$1"
}

# program IMPORTS CODE: prints a page's blocks as a main.swift.
program() {
    printf '%s\n' 'import Foundation' '#if canImport(FoundationNetworking)' 'import FoundationNetworking' '#endif'
    # A page that hides Pledge from its clients gets no import but its own, which a plain one would undo.
    [[ $2 == *'internal import'* ]] || echo "$1"
    echo "$2"
}

# Compiles files against the built modules. It goes as far as SIL, since -typecheck stops before the data-race checks.
compile() {
    swiftc -emit-sil -o /dev/null -wmo -module-name Client "${search_paths[@]}" -diagnostic-style llvm "$@"
}
