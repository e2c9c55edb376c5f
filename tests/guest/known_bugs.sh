#!/usr/bin/env bash
# Each known bug that has a program shows, under its own name, on just the releases that its entry lists.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
[[ -f ${PERFUZZ_NEW_KERNEL:-} ]] || skip "PERFUZZ_NEW_KERNEL names no image; scripts/test sets it"
bugs=$SOURCE_DIR/tests/known-bugs

# shows IMAGE NAME...: some need a certain context switch, which one run in a few misses.
shows() {
    expect_exit 0 "$PERFUZZ" repro "$bugs" --kernel "$1" --ignore "$KNOWN_BUGS" --runs 4 --json
    expect_equal "$(jq -r '(.path | sub(".*/"; "") | sub(".prog$"; "")) as $name | .ignored[]? |
        if .known == $name then $name else "\($name)=\(.known)" end' stdout | sort -u | xargs)" "${*:2}"
}
shows "$KERNEL" bpf-callchain compat-output deep-callchain disabled-tracepoint empty-stack-dump inactive-context \
    inherited-clock-type inherited-lost large-stack-dump missing-read mixed-samples probed-trap promoted-time refused-sig-data \
    restarted-task-clock stale-cgroup-clock stopped-pmu swapped-counts swapped-uprobe \
    truncated-probe truncated-ring unlisted-side-band unscheduled-member uprobe-awaits-exec
shows "$PERFUZZ_NEW_KERNEL" bpf-callchain compat-output deep-callchain disabled-tracepoint empty-stack-dump inactive-context \
    inherited-clock-type inherited-lost large-stack-dump lost-child-time mixed-samples probed-trap promoted-time refused-sig-data \
    restarted-task-clock second-mmap stale-cgroup-clock stopped-pmu \
    swapped-counts swapped-uprobe truncated-probe unlisted-side-band unscheduled-member uprobe-awaits-exec

# The code that a uprobe on a trap has damaged does not run wild, which QEMU may turn into an oops.
{ sed 's/ counter=yes//' "$bugs/probed-trap.prog" && echo 't0 sync work kind=trap'; } >damaged.prog
# Nor is it a bug that a sample in a uretprobe's trampoline has the return address as its first frame.
program trampoline.prog <<'PROGRAM'
open event=e0 site=fork pmu="uprobe" attr type=RAW size=72 config=0x1
open event=e1 attr type=SOFTWARE config=PAGE_FAULTS sample_period=1 sample_type=IP|CALLCHAIN exclude_kernel=1
mmap ring=r0 event=e1 pages=9
work kind=call_fork
consume ring=r0
PROGRAM
expect_exit 0 "$PERFUZZ" repro damaged.prog trampoline.prog --kernel "$KERNEL"
