#!/usr/bin/env bash
# perfuzz attr gen, decode, encode and check.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

"$PERFUZZ" attr gen --seed 5 --count 2000 --format=hex >hex
"$PERFUZZ" attr gen --seed 5 --count 2000 --format=text >text
expect_equal "$(wc -l <hex)" 2000
"$PERFUZZ" attr decode <hex | cmp - text || fail "decode differs from gen's text"
"$PERFUZZ" attr encode <text | cmp - hex || fail "encode differs from gen's hex"
"$PERFUZZ" attr gen --seed 6 --count 2000 --format hex | cmp -s - hex && fail "the seed is ignored"

# As an editor on another system saves it.
{ printf '\xef\xbb\xbf' && sed 's/ /\t/g; s/$/\r\n/' text | tr '[:lower:]' '[:upper:]'; } >saved
"$PERFUZZ" attr encode saved | cmp - hex || fail "a BOM, CRLF, tabs or capitals change the result"

expect_exit 0 "$PERFUZZ" attr check <<<'type=SOFTWARE config=DUMMY sigtrap remove_on_exec'
expect_text stdout ok
expect_exit 1 "$PERFUZZ" attr check <<<'type=SOFTWARE config=DUMMY sigtrap'
expect_text stdout 'EINVAL sigtrap-survives-exec: sigtrap needs remove_on_exec'
expect_exit 1 "$PERFUZZ" attr check --json <<<'size=8'
expect_text stdout '"rule":"size-too-small","errno":"E2BIG"'

expect_exit 1 "$PERFUZZ" attr check <<<'type=RAW sample_period=1 aux_output aux_pause'
expect_text stdout aux-output-and-pause

# A program brings the rest of each call.
printf '%s\r\n' $'\xef\xbb\xbf# two cgroups' 'perfuzz-program 1' '' \
    't0 sync open event=e0 pid=c0 cpu=0 flags=PID_CGROUP attr type=SOFTWARE' \
    't0 sync open event=e1 pid=c1 cpu=0 flags=PID_CGROUP group=e0 attr type=SOFTWARE' >groups.prog
expect_exit 1 "$PERFUZZ" attr check groups.prog
expect_text stdout 'line 4, e0: ok'
expect_text stdout 'line 5, e1: EINVAL cgroup-differs'
expect_exit 1 "$PERFUZZ" attr check <<<$'\nperfuzz-program 1\nt0 sync opn'
expect_text stderr 'standard input: line 3: unknown operation'

# A bad line costs that line alone.
printf 'type=SOFTWARE\ntype=1 confg=2\ntype=RAW\n' >mixed
expect_exit 1 "$PERFUZZ" attr encode mixed
expect_text stderr 'mixed: line 2, column 8: confg: unknown field (did you mean config?)'
expect_equal "$(wc -l <stdout)" 2
expect_exit 1 "$PERFUZZ" attr decode <<<'0g'
expect_text stderr 'not a hex digit'
expect_exit 2 "$PERFUZZ" attr gen --format yaml
