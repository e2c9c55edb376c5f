#!/usr/bin/env bash
# A driver is loaded with its parameters, its mistakes are found, and a failure to load is explained.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need xz zstd
[[ -f ${PERFUZZ_EXAMPLE_MODULE:-} && -f ${PERFUZZ_TEST_PMU_MODULE:-} ]] || skip "the modules are not named; scripts/test --all builds them"
KERNEL=$PERFUZZ_COVERAGE_KERNEL
xz -c "$PERFUZZ_EXAMPLE_MODULE" >'my driver.ko.xz'
zstd -qc "$PERFUZZ_TEST_PMU_MODULE" >uncore.ko.zst

expect_exit 0 fuzz --module 'my driver.ko.xz' --module 'uncore.ko.zst uncore_counters=3' --time 8 --seed 1 --out sound
expect_text stderr 'the module example_pmu has brought these PMUs: example'
expect_json sound/summary.json '.pmus.example.opens_ok + .pmus.test_uncore.opens_ok > .opens_ok / 10'

expect_exit 1 fuzz --module 'my driver.ko.xz mistakes=sampling' --time 120 --seed 1 --first --out silent
expect_json silent/summary.json '.findings[0] | (.title | endswith("a sampling event, and gives no sample")) and .repro.c'
expect_text silent/findings/*/report.txt 'Modules:      example_pmu'
expect_text silent/findings/*/report.txt 'Parameters:   example_pmu: mistakes=sampling'
expect_exit 125 "$PERFUZZ" repro silent/findings/* --kernel "$KERNEL"
expect_text stderr 'it was found with --module for example_pmu'

program foreign.prog <<<'open event=e0 pid=all cpu=0 attr type=70000'
program wild.prog <<<'open event=e0 pid=all cpu=0 pmu="example" attr type=RAW config=0x100000000000000'
program unload.prog <<<'module module="example_pmu" on=no'
expect_exit 1 "$PERFUZZ" repro foreign.prog unload.prog wild.prog --kernel "$KERNEL" --module 'my driver.ko.xz mistakes=type,index'
expect_text stdout 'an open that breaks no-such-pmu succeeds'
expect_text stdout 'missing here: CONFIG_MODULE_UNLOAD, for example_pmu'
expect_text stdout 'fault in example_event_init'

expect_exit 1 "$PERFUZZ" repro wild.prog --kernel "$KERNEL" --module 'my driver.ko.xz mistakes=index'
line=$(sed -n 's/^ *RIP: 0010:example_event_init+.* example_pmu\.c:\([0-9]*\)$/\1/p' stdout | head -n 1)
[[ $line && $(sed -n "${line}p" "$SOURCE_DIR/scripts/example-pmu/example_pmu.c") == *'['* ]] || fail "no source line of an index: $(cat stdout)"

expect_exit 125 "$PERFUZZ" repro foreign.prog --kernel "$PERFUZZ_STOCK_KERNEL" --module uncore.ko.zst
grep -q 'the module test_pmu does not load: .*; .*test_pmu' stderr || fail "no reason of the kernel's: $(cat stderr)"
expect_exit 125 "$PERFUZZ" repro foreign.prog --kernel "$KERNEL" --module 'uncore.ko.zst counters=1'
expect_text stderr "unknown parameter 'counters'"
expect_exit 125 "$PERFUZZ" repro foreign.prog --kernel "$KERNEL" --module wild.prog
expect_text stderr 'wild.prog: not a 64-bit kernel module'
