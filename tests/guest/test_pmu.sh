#!/usr/bin/env bash
# The test PMU gives what hardware would, the fuzzer finds it alone, and perf records on it.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
# shellcheck source=scripts/lib/guest.sh
source "$SOURCE_DIR/scripts/lib/guest.sh"
need perf busybox cpio
[[ -f ${PERFUZZ_TEST_PMU_KERNEL:-} ]] || skip "PERFUZZ_TEST_PMU_KERNEL names no image; scripts/test --all sets it"
KERNEL=$PERFUZZ_TEST_PMU_KERNEL

# samples NAME ATTR_FIELDS FILTER: the fields are accepted, and some sample decodes to pass the filter.
declare -A filters
samples() {
    program "programs/$1.prog" <<P
open event=e0 attr type=HARDWARE size=128 sample_period=400000 $2 sample_max_stack=${#filters[@]}
mmap ring=r0 event=e0 pages=17
work kind=spin count=20000
work kind=fault count=500
work kind=syscall count=20000
consume ring=r0
P
    filters[$1]=$3
}
filters[none]=false
branches=(USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS
    NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS)
declare -A shows=([HV]='true' [HW_INDEX]='has("hw_index")' [COUNTERS]='.branches[0].counters' [ABORT_TX]='.branches[0].aborted'
    [NO_CYCLES]='.branches[0] and (.branches[0].cycles | not)' [ANY]='.branches | length == 8')
for bit in "${branches[@]}"; do
    [[ $bit =~ ^(USER|KERNEL|HV|NO_[FC].*|.*_SAVE|HW_INDEX|COUNTERS)$ ]] && bits="ANY|$bit" || bits=$bit
    samples "$bit" "sample_type=BRANCH_STACK branch_sample_type=$bits" "${shows[$bit]:-.branches[0].from}"
done
for level in 1 2 3; do
    samples "precise-$level" "precise_ip=$level sample_type=WEIGHT|DATA_SRC|TRANSACTION" '.weight > 0 and .data_src != "0x0"'
done
expect_exit 0 "$PERFUZZ" repro programs --kernel "$KERNEL" --save-rings rings
# A recording is matched to its program by sample_max_stack, which does nothing without callchains.
seen=0
for recording in rings/*.data; do
    number=$("$PERFUZZ" data stats --json "$recording" | jq '.events[0].attr.sample_max_stack')
    name=$(basename "$(grep -l "sample_max_stack=$number\$" programs/*)" .prog)
    expect_exit 0 "$PERFUZZ" data dump --json --type sample "$recording"
    jq -es "any(${filters[$name]})" stdout >/dev/null || fail "no sample of $name has: ${filters[$name]}"
    seen=$((seen + 1))
done
expect_equal "$seen" 23

fuzz --seed 1 --out campaign --no-minimize >log 2>&1 &
eventually jq -e '.rings_holding | .AUX and .ITRACE_START' campaign/summary.json
kill -TERM $!
wait $! || fail "the campaign failed: $(cat log)"
expect_json campaign/summary.json '.pmus.test_core.opens_ok > 0 and .pmus.test_trace.opens_ok > 0'

guest_run perf "$KERNEL" 300 "$(command -v perf)" <<'SCRIPT' || fail "the guest failed: $(tail -n 30 perf/console)"
perf record -b -c 200000 --no-bpf-event --no-buildid -o /out/perf.data -- sh -c 'i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done'
SCRIPT
expect_exit 0 "$PERFUZZ" data dump --json --type sample perf/out/perf.data
expect_equal "$(jq -s 'map(.branches | length) | add | . > 0' stdout)" true
expect_equal "$(perf script -i perf/out/perf.data -F brstack | wc -w)" "$(jq -s 'map(.branches | length) | add' stdout)"
