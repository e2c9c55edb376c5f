#!/usr/bin/env bash
# Results that are well-formed and wrong, as Linux really had them, and the same programs on a kernel that is right.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
[[ -f ${PERFUZZ_PLANTED_KERNEL:-} ]] || skip "PERFUZZ_PLANTED_KERNEL names no image; scripts/test --all sets it"

program all/call.prog <<'P'
open event=e0 site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8 sample_period=1 sigtrap remove_on_exec exclude_kernel
ioctl event=e0 request=MODIFY_ATTRIBUTES site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8 sample_period=1 sigtrap remove_on_exec exclude_kernel sig_data=1
P
program all/parent.prog <<'P'
fork child=t1 as=process
open event=e0 pid=t1 attr type=SOFTWARE config=DUMMY task comm mmap context_switch
mmap ring=r0 event=e0 pages=9
t1 sync work kind=rename count=2
t1 sync work kind=migrate
t1 sync work kind=spawn
t1 sync exec
t1 sync exit
consume ring=r0
P
# Both writers lose records, though the first one's alone would fit.
program all/crowded.prog <<'P'
open event=e0 site=call attr type=BREAKPOINT size=72 sample_period=1 sample_type=IP exclude_kernel=1 bp_type=X bp_len=8
open event=e1 site=data attr type=BREAKPOINT size=96 sample_period=1 sample_type=STACK_USER sample_stack_user=1000 exclude_kernel=1 bp_type=RW bp_len=8
mmap ring=r0 event=e0 pages=2
ioctl event=e1 request=SET_OUTPUT to=e0
work kind=load count=200
consume ring=r0
work kind=call
consume ring=r0
P
program records.prog <<'P'
open event=e0 site=call pmu="uprobe" attr type=RAW size=72 sample_period=2 enable_on_exec
mmap ring=r0 event=e0 pages=2
work kind=call count=4
consume ring=r0
P
cp "$SOURCE_DIR/tests/known-bugs/lost-child-time.prog" all/time.prog

expect_exit 0 "$PERFUZZ" repro all --kernel "$PERFUZZ_PLANTED_KERNEL"
expect_exit 1 "$PERFUZZ" repro all --kernel "$PERFUZZ_PLANTED_KERNEL" --append planted=sig-data,exit-parent,child-enabled
expect_text stdout 'call.prog # found: ABI call-result: a valid MODIFY_ATTRIBUTES gets EINVAL'
expect_text stdout 'parent.prog # found: ABI record-task: EXIT makes a task its own parent'
expect_text stdout "time.prog # found: ABI read-times: time enabled is short of a later event's"

# Every release has a bug by which samples do not come.
expect_exit 1 "$PERFUZZ" minimize records.prog --kernel "$PERFUZZ_PLANTED_KERNEL"
expect_text stdout 'ABI record-due: too few SAMPLE records come'
expect_text stdout 'repro.c confirmed'
