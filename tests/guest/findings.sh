#!/usr/bin/env bash
# A forced panic is caught and saved, the campaign goes on, and the finding replays.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

out='a campaign, with spaces'
program "$out/corpus/panic.prog" <<<panic
program "$out/corpus/panic-again.prog" <<<$'prctl on=no\npanic'
fuzz --out "$out" --seed 1 --append made_up=1 --no-minimize >stdout 2>stderr &
eventually has_run "$out" 20
kill -INT $! && wait $! && fail "a campaign with a finding exited 0"
expect_equal $? 1
expect_json "$out/summary.json" '.boots >= 3 and .opens_ok > 0 and (.findings | length) == 1'
expect_json "$out/summary.json" '.findings[0] | .title == "panic: sysrq triggered crash" and .count == 2'

finding=$out/$(jq -r '.findings[0].dir' "$out/summary.json")
expect_text "$finding/console.log" 'Kernel panic - not syncing: sysrq'
number=$(sed -n 's/^\[perfuzz: program \([0-9]*\) was running\]$/\1/p' "$finding/console.log")
expect_text "$finding/programs/$(printf %012d "$number").prog" 't0 sync panic'

# A finding replays with the command line that it was found with.
printf '#!/bin/sh\necho "$@" >arguments\nexec qemu-system-x86_64 "$@"\n' >qemu
chmod +x qemu
expect_exit 1 "$PERFUZZ" repro "$finding/repeats/2" --kernel "$KERNEL" --runs 2 --qemu ./qemu
expect_text stdout 'panic: sysrq triggered crash (2 of 2)'
expect_text arguments made_up=1

# Once it is known, it is set aside, and counts no more.
rm "$out/corpus/panic-again.prog"
cat "$KNOWN_BUGS" - >known <<<'PANIC: sysrq*'
expect_exit 0 fuzz --out "$out" --time 5 --no-minimize --ignore known
expect_json "$out/summary.json" '.findings == [] and any(.ignored[]; .count == 3)'

# A stuck program is killed, and is neither a finding nor a pass. Nor is one that can test nothing.
program stuck.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY disabled
work kind=spin count=4000000000
P
expect_exit 125 "$PERFUZZ" repro stuck.prog --kernel "$KERNEL" --stuck 1
expect_text stdout 'it got stuck and was killed'
program fine.prog <<<'open event=e0 attr type=SOFTWARE config=DUMMY'
program hardware.prog <<<'open event=e0 attr type=HARDWARE config=CPU_CYCLES'
program symbol.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY
open event=e1 pmu="kprobe" symbol="no_such_function" attr type=RAW size=72
P
program missing/programs/2.prog <<<'open event=e0 pmu="no_such_pmu" attr type=RAW'
cp fine.prog missing/programs/1.prog
printf 'perfuzz-finding 1\ntitle of another machine\n' >missing/finding.txt
program failing.prog <<<$'fail count=1\nopen event=e0 attr type=SOFTWARE config=DUMMY'
expect_exit 125 "$PERFUZZ" repro fine.prog hardware.prog symbol.prog failing.prog missing --kernel "$KERNEL"
expect_text stdout 'failing.prog: not tested'
expect_text stdout 'symbol.prog: not tested'
expect_text stdout 'hardware.prog: not tested'
expect_text stdout 'missing: not tested'
