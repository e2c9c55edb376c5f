#!/usr/bin/env bash
# A hold stops one side of a race exactly where it says, on stock kernels too, and its finding can be mailed.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need cc addr2line
for image in PERFUZZ_PLANTED_KERNEL PERFUZZ_COVERAGE_KERNEL PERFUZZ_NEW_KERNEL; do
    [[ -f ${!image:-} ]] || skip "$image names no image; scripts/test --all sets it"
done

# The open has found its task by then, so only the hold makes it lose. With the mutex that it holds, it has to win.
for place in 'loses at="find_get_context"' 'wins at="perf_install_in_context"' 'unreached at="perf_mmap"' 'missing at="no_such_function"'; do
    program "${place%% *}.prog" <<P
fork child=t1 as=process
open event=e1 pid=t1 attr type=SOFTWARE config=DUMMY
hold cpu=1 ${place#* }
t0 async open event=e0 pid=t1 attr type=SOFTWARE config=DUMMY
t1 sync exit
P
done
for image in "$KERNEL" "$PERFUZZ_NEW_KERNEL"; do
    expect_exit 125 "$PERFUZZ" repro loses.prog wins.prog unreached.prog missing.prog --kernel "$image" --runs 5 -v
    # On a busy host, a hold may reach its limit.
    (($(grep -c 'async open .*# ESRCH' stdout) >= 4)) || fail "the open did not lose: $(cat stdout)"
    expect_equal "$(grep -c '"perf_install_in_context" # ok and held to the time limit' stdout)" 5
    expect_text stdout 'wins.prog: no finding'
    expect_text stdout 'unreached.prog: not tested: an operation never came to the place of its hold'
    expect_text stdout "the function 'at' or 'in', for a hold at no_such_function"
done

expect_exit 125 "$PERFUZZ" repro loses.prog --kernel "$PERFUZZ_COVERAGE_KERNEL" --cpus 1
expect_text stdout 'which takes two CPUs'

planted=(--kernel "$PERFUZZ_PLANTED_KERNEL" --append planted=install-exit)
{ cat "$SOURCE_DIR/tests/planted/races/install-exit.prog" && echo 't0 sync work kind=sleep'; } >race.prog
expect_exit 1 "$PERFUZZ" minimize race.prog "${planted[@]}" --healthy-kernel "$PERFUZZ_PLANTED_KERNEL" \
    --vmlinux "${PERFUZZ_PLANTED_KERNEL%/*}/vmlinux"
expect_text stdout 'WARNING in perf_install_in_context: 4 operations'
expect_text stdout 'repro.c confirmed'
sed -n '/^It is a race/,/goes on/p' perfuzz-out/findings/*/report.txt >interleaving
expect_text interleaving '      waits at call 1 of mutex_lock'
expect_text interleaving '      kernel/events/core.c:'
grep -qE '^ {46}exit$' interleaving || fail "no second column: $(cat interleaving)"
grep -qE '^ \* It hit in [1-3] of 3 runs' perfuzz-out/findings/*/repro.c || fail "the C file does not say how often it hit"

# A campaign that has run for long soon comes to races.
mkdir campaign
printf 'perfuzz-counters 1\nmilliseconds 600000\n' >campaign/counters.txt
"$PERFUZZ" fuzz --kernel "$PERFUZZ_COVERAGE_KERNEL" --seed 1 --no-minimize --out campaign >campaign.log 2>&1 &
eventually jq -e '.holds > 50' campaign/summary.json
kill -INT $!
wait $! || (($? == 1)) || fail "$(cat campaign.log)"
