# shellcheck shell=bash
# Sourced by the tests that record a process of their own with perf. $PERF names another perf.
# shellcheck source=tests/support/test.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/test.sh"

PERF=${PERF:-perf}
need "$PERF"
# Keeps perf away from the user's settings, its build-id cache and debuginfod.
export HOME=$SCRATCH DEBUGINFOD_URLS='' LC_ALL=C

# build_workload [COMPILER_OPTION...]: makes ./workload.
build_workload() {
    cc -O0 -fno-omit-frame-pointer -Wl,--build-id "$@" "$SOURCE_DIR/tests/interop/workload.c" -o workload
}

# Without its BPF side band, perf record ends a second sooner.
RECORD=("$PERF" record -q --no-bpf-event -F 5000)

need_recording() {
    need cc
    build_workload -fPIE -pie
    "${RECORD[@]}" -e cpu-clock:u -o probe.data true 2>stderr || skip "perf may not record here"
}

# record FILE OPTION...
record() {
    "${RECORD[@]}" -o "$@" ./workload 40 2>stderr || fail "perf record $*"
}
