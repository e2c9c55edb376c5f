# shellcheck shell=bash
# Sourced by every test that runs a campaign, in a real guest or a fake one.
# shellcheck source=tests/support/test.sh
source "$(dirname "${BASH_SOURCE[0]}")/test.sh"
need jq
export PERFUZZ_ACCEL=tcg

# expect_json FILE FILTER
expect_json() {
    jq -e "$2" "$1" >/dev/null || fail "not true of $1: $2"$'\n'"$(head -c 3000 "$1")"
}

# program FILE <OPERATIONS: a line without a task runs in t0, and is waited for.
program() {
    mkdir -p "$(dirname "$1")"
    { echo 'perfuzz-program 1' && sed -E '/^t[0-9] /!s/^/t0 sync /'; } >"$1"
}

# eventually COMMAND...: waits until the command succeeds.
eventually() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.1
    done
    fail "never true: $*"
}

# has_run FOLDER COUNT: whether the campaign has run that many programs.
has_run() {
    jq -e ".running and .programs >= $2" "$1/summary.json"
}
