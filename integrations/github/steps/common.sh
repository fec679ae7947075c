# shellcheck shell=bash
# What the steps of action.yml share.
set -euo pipefail

work=${RUNNER_TEMP//\\//}/precedent
mkdir -p "$work"

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }
notice() { echo "::notice title=precedent::$1"; }
fail() { echo "::error title=precedent::$1" && exit 1; }

# Of standard input.
sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64; }

# Lets git use the token for this server alone, without storing it or putting it on a command line.
sign_git_in() {
    local count=${GIT_CONFIG_COUNT:-0} key=credential.$GITHUB_SERVER_URL.helper
    # shellcheck disable=SC2016
    local helper='!f() { echo username=x-access-token; echo "password=$PRECEDENT_TOKEN"; }; f'
    # The empty entry turns off the runner's own helpers, which would keep the token.
    export "GIT_CONFIG_KEY_$count=$key" "GIT_CONFIG_VALUE_$count="
    export "GIT_CONFIG_KEY_$((count + 1))=$key" "GIT_CONFIG_VALUE_$((count + 1))=$helper"
    export GIT_CONFIG_COUNT=$((count + 2)) GIT_TERMINAL_PROMPT=0
}
