#!/usr/bin/env bash
# A guest that floods its console or writes garbage to the shared memory neither crashes nor hangs the host.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
program panic.prog <<<panic

# A flood is no finding, and hides none.
for kind in text bytes; do
    expect_exit 0 fuzz --append "fake.flood=$kind" --out "$kind" --time 1
    expect_exit 1 "$PERFUZZ" repro panic.prog "${FAKE[@]}" --append "fake.flood=$kind"
    expect_text stdout 'panic: sysrq triggered crash'
done

expect_exit 1 fuzz --append fake.flood=boot --out boot --time 1
expect_json boot/summary.json '.programs > 0 and (.findings | length) == 1'
expect_exit 1 fuzz_until reports '.findings[0].count >= 3' --append fake.flood=reports --no-minimize
(($(du -sk reports | cut -f 1) < 20000)) || fail "the flood fills the disk"
if grep -rq $'\033' reports stdout stderr; then fail "an escape character came through"; fi

# Garbage is the loss of an executor, and says nothing of the kernel. One just at the end makes it no pass.
fuzz_until everything '.lost >= 3' --append fake.garbage=everything --no-check "$PREDICTIONS" >stdout 2>stderr || expect_equal $? 125
expect_json everything/summary.json '.findings == []'
expect_text stderr 'the memory shared with the executor is corrupt'
# This one shows only after the time is up.
expect_exit 125 fuzz --append fake.garbage=heartbeat --stuck 1 --silence 2 --time 2 --out stalled
expect_text stderr 'seems alive, but finishes nothing (see stalled/lost/1)'

# Garbage that looks like answers goes through every check. What they make of it is beside the point.
expect_exit 1 "$PERFUZZ" fuzz "${FAKE[@]:0:4}" --append fake.garbage=answers --out answers --time 3 --gcov --no-minimize
expect_exit 0 fuzz --append fake.garbage=answers --out features --time 1
expect_exit 0 fuzz --append fake.garbage=facts --out facts --time 1
expect_json facts/summary.json '.programs > 0'
"$PERFUZZ" doctor "${FAKE[@]}" --append fake.garbage=facts --json >report || true
expect_json report '.kernel.boot.state == "ok"'

# Endless titles end the campaign before they fill the disk.
mkdir -p titles/findings/{1..1024} titles/corpus
for ((i = 1; i <= 1024; i++)); do printf 'perfuzz-finding 1\ntitle number %d\n' $i >"titles/findings/$i/finding.txt"; done
cp panic.prog titles/corpus
expect_exit 1 fuzz --out titles --no-minimize
expect_text stderr 'past the limit of 1024 titles'
expect_text stderr 't0 sync panic'
