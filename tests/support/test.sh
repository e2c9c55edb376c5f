# shellcheck shell=bash
# Sourced by every script test. The test starts in an empty scratch folder, with $PERFUZZ naming the
# command and $SOURCE_DIR the checkout.
set -euo pipefail

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PERFUZZ=$(realpath "${PERFUZZ:-$SOURCE_DIR/build/perfuzz}")
# A sanitizer's own exit code is 1, which would pass for "invalid input" or "a finding".
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1

SCRATCH=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit

fail() {
    echo "FAILED at ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*" >&2
    tail -n 30 stdout stderr >&2 2>/dev/null || true
    exit 1
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

# need PROGRAM...: skips the test unless each is installed.
need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# expect_exit CODE COMMAND...: runs the command, with its output in the files stdout and stderr.
expect_exit() {
    local want=$1 got=0
    shift
    "$@" >stdout 2>stderr || got=$?
    [[ $got == "$want" ]] || fail "exit code $got, not $want: $*"
}

# expect_text FILE TEXT
expect_text() {
    grep -qF -- "$2" "$1" || fail "$1 lacks: $2"
}

# expect_no_text FILE TEXT
expect_no_text() {
    if grep -qF -- "$2" "$1"; then fail "$1 has: $2"; fi
}

# expect_equal GOT WANT
expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# fake_image FILE: enough of the boot protocol's header to pass for a kernel, for a stand-in for QEMU.
fake_image() {
    { head -c 514 /dev/zero && printf HdrS && head -c 48 /dev/zero && printf '\1' && head -c 512 /dev/zero; } >"$1"
}
