#!/usr/bin/env bash
# A run passes only if it has tested all that it was asked to, and a paused guest is no finding.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
repro=("$PERFUZZ" repro "${FAKE[@]}")
program set/a.prog <<<$'open event=e0 attr type=SOFTWARE\nwork kind=spin'
program set/b.prog <<<'close event=e13'
expect_exit 0 "${repro[@]}" set

expect_exit 125 "${repro[@]}" set --append fake.stuck
expect_no_text stdout PASS
expect_exit 125 fuzz --append fake.stuck --out stuck --time 1
cat stuck/stuck/*/programs/*.prog >/dev/null || fail "no stuck program was saved"

expect_exit 125 "${repro[@]}" set --append fake.dies
expect_text stdout 'QEMU was stopped or has crashed'

expect_exit 1 fuzz --append fake.boot=warning --out warned --time 1
expect_json warned/summary.json '.findings[0].title == "WARNING in rcu_init_geometry"'
expect_exit 1 "${repro[@]}" set --append fake.boot=warning
echo 'WARNING in rcu_init_geometry' >ignored
expect_exit 0 "${repro[@]}" set --append fake.boot=warning --ignore ignored

# A kernel that dies of the executor's own first events has a bug, and a bisection must not skip it.
expect_exit 1 fuzz --append fake.boot=fatal --out died --time 1
expect_exit 1 "${repro[@]}" died/findings/*
expect_exit 0 "${repro[@]}" died/findings/* --append quiet
expect_exit 1 "${repro[@]}" set --append fake.boot=fatal

# A detector that is off has seen nothing. One that goes off later comes back with the next boot.
expect_exit 125 fuzz --append fake.boot=lockdep --out blind --time 1
expect_json blind/summary.json '.untested | contains("lockdep")'
expect_exit 125 "${repro[@]}" set --append fake.boot=lockdep
for detector in lockdep KCOV; do
    fuzz_until "$detector" '.lost >= 1' --append "fake.later=${detector,,}" 2>stderr >stdout || true
    expect_text stderr "$detector has switched itself off"
    expect_json "$detector/summary.json" '.findings == []'
done

expect_exit 0 "$PERFUZZ" fuzz "${FAKE[@]:0:4}" --no-check "$PREDICTIONS" --append fake.audits --out leaks --time 1 --seed 1
expect_text audited yes

fuzz --append fake.later=hang --out hung --stuck 1 >stdout 2>stderr &
eventually test -f hangs
kill -TERM $!
wait $! && fail "a campaign that ended in a hang has passed"
expect_json hung/summary.json '.untested | contains("did not answer")'

# qemu_of PID
qemu_of() {
    cat /proc/"$1"/task/*/children | xargs
}

fuzz --out stopped --stuck 1 >stdout 2>stderr &
eventually has_run stopped 100
kill -STOP "$(qemu_of $!)"
kill -TERM $!
wait $! || true
expect_json stopped/summary.json '.running == false'

expect_exit 1 fuzz --append fake.later=stall --out stall --first --no-minimize
expect_json stall/summary.json '.findings[0].title == "RCU stall in perf_poll"'
fuzz_until fast '.lost >= 1' --append fake.later=fast-stall >stdout 2>stderr || true
expect_json fast/summary.json '.findings == []'
fuzz --append fake.sleeper --out paused --time 8 >stdout 2>stderr &
eventually has_run paused 100
qemu=$(qemu_of $!)
kill -STOP "$qemu" && sleep 2 && kill -CONT "$qemu"
wait $! || fail "a pause is a finding"
