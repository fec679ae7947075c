#!/usr/bin/env bash
# Takes the named binary, or else this action's release, or else says which build is wanted.
source "$(dirname "$0")/common.sh"

if [ -n "$BINARY" ]; then
    found=$(command -v -- "$BINARY") || fail "The input 'binary' names no program. Install it first, or leave that out."
    output binary "$found"
    exit
fi

cd "$GITHUB_ACTION_PATH"
program=precedent
case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) target=x86_64-unknown-linux-musl ;;
Linux-ARM64) target=aarch64-unknown-linux-musl ;;
macOS-X64) target=x86_64-apple-darwin ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
Windows-*) target=x86_64-pc-windows-msvc program=precedent.exe ;;
*) target= ;;
esac
output binary "$work/$program"

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
archive=precedent-$target.tar.gz
download() { curl --fail --silent --location --retry 3 --output "$work/$1" "$release/$1"; }

# A branch or a commit can hold other code than the release of the same version.
if [[ -n $target && $ACTION_REF =~ ^v[0-9]+(\.|$) ]] && download SHA256SUMS && download "$archive"; then
    grep -qxF "$(sha256 <"$work/$archive")  $archive" "$work/SHA256SUMS" ||
        fail "$archive does not match its checksum. Run the job again, or pin the action to a commit to build it."
    (cd "$work" && tar -xzf "$archive" "$program")
    exit
fi

echo "No release fits, so precedent is built from this action's source."
sources=$(find Cargo.toml Cargo.lock src skills integrations -type f | LC_ALL=C sort)
digest=$({ echo "$sources" && git hash-object --no-filters --stdin-paths <<<"$sources"; } | sha256)
output build-key "precedent-build-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest"
