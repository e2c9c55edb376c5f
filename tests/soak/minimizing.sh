#!/usr/bin/env bash
# Minimizing says only what it saw, is tried again, and loses nothing. Nor does pruning.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
cp image sound
{ cat sound && echo fake.crash fake.dies; } >dying

# The first time, its programs are innocent.
echo fake.once >>image
expect_exit 1 fuzz --out late --first
finding=$(echo late/findings/panic-a-ring-was-moved-*)
[[ ! -f $finding/repro.prog ]] || fail "an innocent program was blamed"
echo fake.crash >>image
fuzz --out late >stdout 2>stderr &
eventually test -f "$finding/repro.prog"
kill -INT $!
wait $! || true

# Neither a kernel without the bug nor a missing compiler takes away what was confirmed.
echo '/* confirmed */' >"$finding/repro.c"
cp "$finding/repro.prog" before.prog
expect_exit 0 "$PERFUZZ" minimize "$finding" --again --kernel sound "${FAKE[@]:2}"
cmp before.prog "$finding/repro.prog" || fail "the reproducer was replaced"
expect_exit 1 "$PERFUZZ" minimize "$finding" --again "${FAKE[@]}"
expect_text "$finding/repro.c" confirmed

program dies.prog <<<'close event=e13'
expect_exit 125 "$PERFUZZ" minimize dies.prog --out dies --kernel dying "${FAKE[@]:2}"
expect_text stderr 'QEMU was stopped or has crashed'
expect_no_text stderr 'did not happen again'

# A frequent crash with two triggers is held back by both.
{ cat sound && echo fake.polls; } >polling
"$PERFUZZ" fuzz --kernel polling "${FAKE[@]:2}" --seed 1 --out frequent --time 8 >stdout 2>stderr || true
expect_json frequent/summary.json '.held_back > 5 * .findings[0].count'

program missing.prog <<<'open event=e0 pmu="missing" attr type=RAW'
expect_exit 125 "$PERFUZZ" minimize missing.prog --out missing --kernel sound "${FAKE[@]:2}"
expect_text stderr 'missing or forbidden'

echo 'panic: a ring was moved' >ignored
expect_exit 0 "$PERFUZZ" minimize "$finding" "${FAKE[@]}" --ignore ignored
expect_exit 125 flock late "$PERFUZZ" minimize "$finding" "${FAKE[@]}"
expect_text stderr 'a campaign is running here'

# A link's target may be anyone's.
for name in elsewhere/a corpus/a corpus/b; do program "$name.prog" <<<'open event=e0 attr type=SOFTWARE'; done
ln -s ../elsewhere/a.prog corpus/link.prog
expect_exit 0 "$PERFUZZ" corpus prune corpus --kernel sound "${FAKE[@]:2}"
[[ -f elsewhere/a.prog ]] || fail "a link's target was moved"
(($(find corpus/pruned -name '*.prog' | wc -l) >= 1)) || fail "nothing was pruned"
[[ -z $(find corpus -xtype l) ]] || fail "a link leads nowhere"

# The fake kernel accepts anything.
program wrong/a.prog <<<'open event=e0 attr type=SOFTWARE config=DUMMY sigtrap=1'
expect_exit 1 "$PERFUZZ" corpus prune wrong --kernel sound "${FAKE[@]:2:2}"
cat stdout stderr | grep -q sigtrap-survives-exec || fail "the violation is not named"
[[ -f wrong/a.prog ]] || fail "a program that fails a check was moved"
