#!/usr/bin/env bash
# Linux 7.3 keeps the rules that are new in it, and its frequent leak costs no reboot.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
[[ -f ${PERFUZZ_NEW_KERNEL:-} ]] || skip "PERFUZZ_NEW_KERNEL names no image; scripts/test sets it"
KERNEL=$PERFUZZ_NEW_KERNEL

program rules.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY aux_start_paused=1
open event=e1 attr type=SOFTWARE config=DUMMY aux_pause=1
open event=e2 attr type=SOFTWARE config=DUMMY aux_pause=1 aux_output=1
open event=e3 pid=c0 cpu=0 flags=PID_CGROUP attr type=SOFTWARE config=DUMMY
open event=e4 pid=c1 cpu=0 flags=PID_CGROUP group=e3 attr type=SOFTWARE config=DUMMY
open event=e5 attr type=SOFTWARE config=DUMMY size=8 length=64
P
program deferred.prog <<'P'
open event=e0 attr type=SOFTWARE config=PAGE_FAULTS sample_period=1 sample_type=CALLCHAIN defer_callchain=1 defer_output=1
mmap ring=r0 event=e0 pages=17
work kind=fault count=4
consume ring=r0
P
expect_exit 0 "$PERFUZZ" repro rules.prog deferred.prog --kernel "$KERNEL" -v
expect_text stdout CALLCHAIN_DEFERRED
expect_equal "$(sed -n '/^rules.prog/q; s/^t0 .* # \([A-Za-z0-9]*\).*/\1/p' stdout | xargs)" \
    "$("$PERFUZZ" attr check rules.prog | cut -d ' ' -f 4 | xargs)"

for number in {1..20}; do cp "$SOURCE_DIR/tests/known-bugs/second-mmap.prog" "leaks$number.prog"; done
printf '#!/bin/sh\necho boot >>boots\nexec qemu-system-x86_64 "$@"\n' >qemu
chmod +x qemu
expect_exit 0 "$PERFUZZ" repro leaks*.prog --kernel "$KERNEL" --user nobody --ignore "$KNOWN_BUGS" --qemu ./qemu
expect_equal "$(grep -c 'known bug: second-mmap' stdout) $(wc -l <boots)" '20 1'

# The kernel warns about this while it boots.
expect_exit 1 "$PERFUZZ" repro deferred.prog --kernel "$KERNEL" --append rcutree.rcu_fanout_leaf=1
cat stdout stderr | grep -q 'WARNING in rcu_init_geometry' || fail "the warning is not named"
