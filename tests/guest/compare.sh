#!/usr/bin/env bash
# compare names a planted change, lists a patch's lines, and passes two builds that behave alike.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need gcov addr2line
[[ -f ${PERFUZZ_PLANTED_KERNEL:-} ]] || skip "PERFUZZ_PLANTED_KERNEL names no image; scripts/test --all sets it"

expect_exit 1 "$PERFUZZ" compare --kernel "$PERFUZZ_COVERAGE_KERNEL" --against "$PERFUZZ_PLANTED_KERNEL" \
    --append planted=short-read --seed 1 --time 300 --first --json --out changed
expect_json stdout '.differences | map(.kind + ": " + .title) == ["layout: read with read_format=LOST: 16 bytes -> 8 bytes"]'
expect_json stdout '.differences[0].wrong | .base == null and (.patched | startswith("ABI read-layout"))'
expect_equal "$(grep -c '^t0' "changed/$(jq -r '.differences[0].program' stdout)")" 2

# A patch that claims one line which every read runs, and one which only a driver can.
source_file=${PERFUZZ_COVERAGE_KERNEL%/*}/source/kernel/events/core.c
always=$(sed -n '/^perf_read(/=' "$source_file")
never=$(sed -n '/^void perf_pmu_unregister(/=' "$source_file")
{
    echo '+++ b/kernel/events/core.c'
    for line in "$always" "$never"; do
        printf '@@ -%d,0 +%d @@\n+%s\n' "$line" "$line" "$(sed -n "${line}p" "$source_file")"
    done
} >series.diff
expect_exit 0 "$PERFUZZ" compare --kernel "$PERFUZZ_PLANTED_KERNEL" --against "$PERFUZZ_COVERAGE_KERNEL" \
    --patch series.diff --seed 1 --time 10 --out alike
expect_text stdout "kernel/events/core.c: 1 of 2 changed lines of code reached; never: $never"
expect_text stdout '0 differences in'
expect_no_text stderr 'cannot steer'
expect_exit 0 fuzz --kernel "$PERFUZZ_COVERAGE_KERNEL" --patch series.diff --seed 1 --time 4 --out aimed
expect_text stdout "kernel/events/core.c: 1 of 2 changed lines of code reached; never: $never"
expect_json aimed/summary.json '.in_focus > 0'
sed 's/^+perf_read(/+other_read(/' series.diff >unapplied.diff
expect_exit 125 fuzz --kernel "$PERFUZZ_COVERAGE_KERNEL" --patch unapplied.diff --seed 1 --time 1 --no-minimize --out unapplied
expect_text stderr "does not have the patch's lines"

# kallsyms lacks a function that is always inlined. The vmlinux beside the image has it.
line=$(sed -n '/^static int perf_event_set_clock(/=' "$source_file")
nm "${PERFUZZ_COVERAGE_KERNEL%/*}/vmlinux" >symbols
expect_no_text symbols ' perf_event_set_clock'
printf '+++ b/kernel/events/core.c\n@@ -%d,0 +%d @@\n+%s\n' "$line" "$line" "$(sed -n "${line}p" "$source_file")" >inlined.diff
expect_exit 0 fuzz --kernel "$PERFUZZ_COVERAGE_KERNEL" --patch inlined.diff --seed 1 --time 4 --out inlined
expect_json inlined/summary.json '.in_focus > 0'
