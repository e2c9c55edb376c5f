#!/usr/bin/env bash
# The text form of programs, as people write and save it.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

# This file stands for what users have stored: it must read like this in every later version.
fixture=$SOURCE_DIR/tests/prog/version-1.prog
"$PERFUZZ" prog print "$fixture" | cmp - "$fixture" || fail "a version 1 program has changed"

grep -v '"' "$fixture" >plain.prog
{ printf '\xef\xbb\xbf# a note\r\n\r\n' && sed 's/ /\t /g; s/$/ # why\r/' plain.prog |
    tr '[:lower:]' '[:upper:]' | head -c -2; } >saved.prog
"$PERFUZZ" prog print saved.prog | cmp - plain.prog || fail "a BOM, CRLF, tabs or capitals matter"

# refused TEXT MESSAGE
refused() {
    printf '%b' "$1" >bad.prog
    expect_exit 1 "$PERFUZZ" prog print bad.prog
    expect_text stderr "bad.prog: $2"
}
head='perfuzz-program 1\n'
refused '' 'line 1: the program has no operation'
refused 't0 sync exit\n' 'line 1: not a program'
refused 'perfuzz-program 2\n' 'line 1: format version 2 needs a newer perfuzz'
refused '\xff\xfep\0' 'line 1: this is UTF-16'
refused "${head}t0 sync clsoe event=e0\n" "line 2: unknown operation 'clsoe' (did you mean close?)"
refused "${head}t0 sync close\n" 'line 2: close needs event='
refused "${head}t1 sync exit\n" 'line 2: no earlier fork makes this task'
refused "${head}t0 sync exit\nt0 sync exec\n" 'line 3: this task has ended already'
refused "${head}t0 sync fork child=t1 as=process\nt0 sync kill pid=t1\nt1 sync exec\n" 'line 4: this task has ended already'
refused "${head}t0 sync open event=e0 attr typ=1\n" 'line 2: attr: typ: unknown field'
refused "${head}t0 sync \033[2J\n" "line 2: unknown operation '\\x1b[2J'"
refused "$head$(printf 't0 sync exec\\n%.0s' {1..257})" 'line 258: past the limit of 256 operations'
