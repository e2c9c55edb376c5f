#!/usr/bin/env bash
# An arm64 image boots with its own executor and PMU, and programs move between architectures.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need qemu-system-aarch64 aarch64-linux-gnu-gcc
[[ -f ${PERFUZZ_ARM64_KERNEL:-} ]] || skip "PERFUZZ_ARM64_KERNEL names no image; scripts/test --all sets it"

program cycles.prog <<'P'
open event=e0 pmu="armv8_pmuv3" attr type=RAW config=0x11 sample_period=100000 sample_type=IP|TID
mmap ring=r0 event=e0 pages=9
work kind=spin count=10000
consume ring=r0
P
expect_exit 125 "$PERFUZZ" repro cycles.prog --kernel "$KERNEL"
expect_text stdout 'missing here: the PMU armv8_pmuv3'

KERNEL=$PERFUZZ_ARM64_KERNEL
programs=("$SOURCE_DIR"/corpus/kernel/*.prog)
# The bug kills its task, so that program does not end.
expect_exit 125 "$PERFUZZ" repro cycles.prog "$SOURCE_DIR/tests/known-bugs/stepped-uprobe.prog" --kernel "$KERNEL" --save-rings rings --ignore "$KNOWN_BUGS"
expect_text stdout 'cycles.prog: no finding'
expect_text stdout 'known bug: stepped-uprobe'
expect_exit 0 "$PERFUZZ" data stats --json rings/*.data
expect_json stdout '.samples > 0'
program held.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY
fork child=t1 as=thread
hold cpu=1 at="mutex_lock" in="perf_event_release_kernel"
t0 async close event=e0
t1 sync prctl on=no
P
expect_exit 0 "$PERFUZZ" repro "${programs[@]:0:60}" held.prog --kernel "$KERNEL"
expect_text stdout 'held.prog: no finding'

expect_exit 0 "$PERFUZZ" to-c cycles.prog -o cycles.c
expect_exit 0 aarch64-linux-gnu-gcc -Wall -Wextra -Werror -static cycles.c -o cycles

expect_exit 0 fuzz --seed 1 --time 5 --no-minimize
expect_json perfuzz-out/summary.json '.pmus.armv8_pmuv3.opens_ok > 0'
