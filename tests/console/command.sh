#!/usr/bin/env bash
# "perfuzz title": its output, its exit codes and its limit. The titles in consoles/ are model-labelled.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
consoles=$SOURCE_DIR/tests/console/consoles

while IFS=$'\t' read -r file title; do
    expect_exit 1 "$PERFUZZ" title "$consoles/$file"
    expect_equal "$(wc -l <stdout)" 1
    # shellcheck disable=SC2053 # the title is a pattern
    [[ $(<stdout) == $title ]] || fail "$file is not: $title"
    cat "$consoles/$file" >>all.log
    cat stdout >>all.titles
done < <(tail -n +2 "$consoles/expected.tsv")

# No report changes the title of another.
expect_exit 1 "$PERFUZZ" title - <all.log
diff all.titles stdout || fail "the reports have other titles in one log"

expect_exit 0 "$PERFUZZ" title /dev/null
expect_text stderr "is empty"
printf '[ 9.0] %s\n' 'hrtimer: interrupt took 1 ns' 'BUG: MAX_LOCKDEP_KEYS too low!' \
    'turning off the locking correctness validator.' >full.log
expect_exit 0 "$PERFUZZ" title full.log
expect_equal "$(<stdout)" ''
expect_equal "$(<stderr)" 'perfuzz: full.log:2: lockdep switched itself off, so later bugs may be missing'

expect_exit 2 "$PERFUZZ" title
expect_exit 2 "$PERFUZZ" title all.log full.log
expect_exit 125 "$PERFUZZ" title missing.log
expect_text stderr missing.log
expect_exit 125 "$PERFUZZ" title .
expect_exit 125 "$PERFUZZ" title - < <(printf '\xff\xfeB\0U\0G\0')
expect_text stderr UTF-16
expect_exit 125 "$PERFUZZ" title - < <(printf '\x1f\x8b\x08')
expect_text stderr compressed
truncate -s 257M huge.log
expect_exit 125 "$PERFUZZ" title huge.log
expect_text stderr 'limit of 256 MiB'

# In quadratic time this would take hours.
seq -f '[ 1.0][T%g] INFO: task a:1 blocked for more than 25 seconds.' 200000 >many.log
expect_exit 1 timeout 120 "$PERFUZZ" title many.log
expect_equal "$(wc -l <stdout)" 200000
