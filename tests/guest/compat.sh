#!/usr/bin/env bash
# A 32-bit task's ioctls succeed, and its samples have 32-bit frames.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need cc

program task.prog <<'P'
open event=e0 attr type=SOFTWARE size=128 config=CPU_CLOCK sample_period=500000 sample_type=IP|CALLCHAIN|REGS_USER sample_regs_user=0x500 exclude_kernel=1 disabled=1
mmap ring=r0 event=e0 pages=9
compat on=yes
ioctl event=e0 request=ID
ioctl event=e0 request=PERIOD value=400000
ioctl event=e0 request=ENABLE
work kind=spin count=30000
consume ring=r0
P
expect_exit 0 "$PERFUZZ" repro task.prog --kernel "$KERNEL" --save-rings rings -v
expect_equal "$(grep -c 'ioctl.* ok' stdout)" 3
expect_exit 0 "$PERFUZZ" data dump --json rings/*.data
expect_text stdout '"0x5a32"'
expect_exit 0 "$PERFUZZ" to-c task.prog -o task.c
expect_text task.c 'cc -no-pie -o repro'
expect_exit 0 cc -Wall -Werror -c task.c
expect_exit 0 "$PERFUZZ" repro task.c --kernel "$KERNEL"
expect_no_text stdout '> '
