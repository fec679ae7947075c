#!/usr/bin/env bash
# Builds this action's own source.
source "$(dirname "$0")/common.sh"

# Outside the checkout, whose cargo settings and toolchain file could run a pull request's code.
cd "$GITHUB_ACTION_PATH"
# A model's key may be in the environment, and build scripts have no use for it.
unset ANTHROPIC_API_KEY OPENAI_API_KEY

cargo=(cargo)
if command -v rustup >/dev/null; then
    rust=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
    have=$(rustc --version | cut -d ' ' -f 2) || have=0
    if ! printf '%s\n' "$rust" "$have" | sort -C -V; then
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo+=("+$rust")
    fi
fi
command -v cargo >/dev/null || fail "There is no Rust to build precedent with. Install it first, or give the input 'binary'."
"${cargo[@]}" install --locked --path . --root "$work/built" --force
cp "$work/built/bin/$(basename "$BINARY")" "$BINARY"
