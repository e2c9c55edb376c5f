#!/usr/bin/env bash
# gdb attaches with the printed command, and stops where a report begins. Time at a breakpoint is no hang.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need gdb
[[ -f ${PERFUZZ_PLANTED_KERNEL:-} && -f ${PERFUZZ_EXAMPLE_MODULE:-} ]] || skip "the test kernels are not named; scripts/test --all builds them"

guest=(--kernel "$PERFUZZ_PLANTED_KERNEL")

# debug FAULT PROGRAM GDB_COMMAND...: leaves what the two have printed in gdb.log and repro.log.
debug() {
    local attach='' code=0 each words=()
    "$PERFUZZ" repro "$2" --gdb "${guest[@]}" --append "planted=$1" --stuck 2 --silence 3 >repro.log 2>&1 &
    until [[ $attach ]]; do
        kill -0 $! || fail "it did not wait: $(cat repro.log)"
        sleep 0.2
        attach=$(sed -n "s/.*'continue': //p" repro.log)
    done
    for each in "${@:3}"; do words+=(-ex "$each"); done
    eval "$attach -nx -batch \"\${words[@]}\"" >gdb.log 2>&1 || true
    wait $! || code=$?
    expect_equal "$code" 1
}

program poll.prog <<<$'open event=e0 attr type=SOFTWARE comm=1\npoll event=e0'
debug poll-without-ring poll.prog 'tbreak perf_poll' continue 'shell sleep 7' continue bt
expect_text gdb.log 'The kernel begins a report.'
grep -q '^#0 .* oops_begin' gdb.log || fail "it stopped elsewhere: $(cat gdb.log)"
expect_text repro.log 'NULL pointer dereference in perf_poll (1 of 1)'

program read.prog <<<$'open event=e0 attr type=SOFTWARE read_format=LOST\nread event=e0'
debug short-read read.prog continue 'info threads'
expect_text gdb.log 'CPU#1'
expect_text repro.log 'stopped, until gdb continues or quits, after: ABI read-layout'

guest=(--kernel "$PERFUZZ_COVERAGE_KERNEL" --module "$PERFUZZ_EXAMPLE_MODULE mistakes=index")
program wild.prog <<<'open event=e0 pid=all cpu=0 pmu="example" attr type=RAW config=0x100000000000000'
debug '' wild.prog 'tbreak example_event_init' continue bt continue
grep -q '^#0 .*example_event_init .*example_pmu.c:' gdb.log || fail "no frame of the driver: $(cat gdb.log)"
