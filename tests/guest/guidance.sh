#!/usr/bin/env bash
# On the coverage kernel: KCOV guidance, a shared corpus, --focus, pruning and the coverage report.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need gcov
[[ -f ${PERFUZZ_COVERAGE_KERNEL:-} ]] || skip "PERFUZZ_COVERAGE_KERNEL names no image; scripts/test --all sets it"
KERNEL=$PERFUZZ_COVERAGE_KERNEL

fuzz --gcov --seed 1 --out first --corpus shared >log 2>&1 &
eventually has_run first 300
kill -INT $!
wait $! || fail "exit code $?: $(cat log)"
expect_json first/summary.json '.edges > 1000 and .corpus > 20'

expect_exit 0 "$PERFUZZ" cover first
expect_text stdout __do_sys_perf_event_open
expect_exit 0 "$PERFUZZ" cover first --json --lcov lines.info --html page.html
mv stdout cover.json
expect_json cover.json '.percent > 40 and .history[-1].reached == .reached'
expect_equal "$(grep -c '^DA:[0-9]*,[1-9]' lines.info)" "$(jq .reached cover.json)"
expect_text page.html '<svg'
expect_text page.html sample_type.CALLCHAIN
if grep -E '(src|href)="?http' page.html; then fail "the page is not self-contained"; fi

# gcov's own summary is the reference.
cp first/gcov/1/core.gcda "$(<first/gcov/1/build-folder.txt)/kernel/events/core.gcno" .
expect_equal "$(gcov -n core.gcda 2>/dev/null | grep -A 1 "events/core.c'" | sed -n 's/.*% of //p')" \
    "$(jq '.files[] | select(.name | endswith("core.c")).lines' cover.json)"

# The history ends where the campaign did, also if a crash has taken its last copies.
cp -r first crashed && printf '%s\n' crashed/gcov-history/* | tail -n +2 | xargs -r rm -r
expect_exit 0 "$PERFUZZ" cover crashed --json
expect_json stdout '.history[-1].reached == .reached'

# Counters of an earlier build are left out.
cp -r first/gcov/1 first/gcov/0
printf XXXX | dd of=first/gcov/0/core.gcda bs=1 seek=8 conv=notrunc status=none
expect_exit 0 "$PERFUZZ" cover first --json
expect_text stderr 'left out: 1 boot'
cmp stdout cover.json

fuzz --seed 2 --out second --corpus shared \
    --focus breakpoint,inherit,hw_breakpoint_event_init >log 2>&1 &
eventually jq -e '.in_focus >= 100 and .in_focus > .programs / 5' second/summary.json
kill -INT $!
wait $! || fail "exit code $?: $(cat log)"
expect_exit 2 fuzz --out second --focus brakepoint
expect_text stderr 'did you mean breakpoint?'

# Of a program and its copies, one is kept, and none is deleted.
program small/a.prog <<<'open event=e0 attr type=SOFTWARE config=DUMMY'
for copy in {1..9}; do cp small/a.prog "small/$copy.prog"; done
program small/b.prog <<<'open event=e0 site=data attr type=BREAKPOINT bp_type=W bp_len=8'
expect_exit 0 "$PERFUZZ" corpus prune small --kernel "$KERNEL"
[[ -f small/b.prog ]] || fail "the only breakpoint was pruned"
(($(find small/pruned -name '*.prog' | wc -l) >= 5)) || fail "copies were kept: $(cat stdout)"
expect_equal "$(find small -name '*.prog' | wc -l)" 11
