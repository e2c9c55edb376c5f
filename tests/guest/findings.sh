#!/usr/bin/env bash
# A forced panic is caught and saved, the campaign goes on, and the finding replays.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

out='a campaign, with spaces'
program "$out/corpus/panic.prog" <<<panic
"$PERFUZZ" fuzz --kernel "$KERNEL" --out "$out" --seed 1 >stdout 2>stderr &
eventually has_run "$out" 20
kill -INT $! && wait $! && fail "a campaign with a finding exited 0"
expect_equal $? 1
expect_json "$out/summary.json" '.boots == 2 and .opens_ok > 0 and (.findings | length) == 1'
expect_json "$out/summary.json" '.findings[0] | .title == "panic: sysrq triggered crash" and .count == 1'

finding=$out/$(jq -r '.findings[0].dir' "$out/summary.json")
expect_text "$finding/console.log" 'Kernel panic - not syncing: sysrq'
number=$(sed -n 's/^\[perfuzz: program \([0-9]*\) was running\]$/\1/p' "$finding/console.log")
expect_text "$finding/programs/$(printf %012d "$number").prog" 't0 sync panic'

expect_exit 1 "$PERFUZZ" repro "$finding" --kernel "$KERNEL" --runs 2
expect_text stdout 'panic: sysrq triggered crash (2 of 2)'

# A stuck program is killed, and is no finding. One that can test nothing is no success.
program stuck.prog <<'P'
open event=e0 attr type=SOFTWARE config=DUMMY disabled
work kind=spin count=4000000000
P
expect_exit 0 "$PERFUZZ" repro stuck.prog --kernel "$KERNEL" --stuck 1
expect_text stdout 'it got stuck and was killed'
program missing.prog <<<'open event=e0 pmu="no_such_pmu" attr type=RAW'
expect_exit 125 "$PERFUZZ" repro missing.prog --kernel "$KERNEL"
expect_text stdout 'not tested'
