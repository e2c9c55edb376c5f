#!/usr/bin/env bash
# data fuzz finds the flaws of a mock parser, gives each one group, and shrinks its input.

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
mock=$BUILD_DIR/tests/command/mock_parser

titles() {
    grep -o '"title":"[^"]*"' "$1/summary.json" | cut -d '"' -f 4 | sed 's/+0x[0-9a-f]*//' | LC_ALL=C sort
}

expect_exit 1 "$PERFUZZ" data fuzz --seed 1 --runs 300 --out all -- "$mock" null,strlen,assert,panic,recurse @@
expect_equal "$(titles all)" "Assertion \`size < limit' failed. in give_up
SIGSEGV in measure_null
SIGSEGV in store_through_null
panicked at src/demo.rs:3:9: index N is too large
stack overflow"
expect_no_text all/summary.json '"repeats":false'
for finding in all/findings/*; do
    (($(wc -c <"$finding/input.data") <= 200)) || fail "$finding is not shrunk"
    expect_no_text "$finding/report.txt" $'\033'
    if (ulimit -c 0 && sh -c "$(sed -n 4p "$finding/report.txt")") 2>/dev/null; then
        fail "the command in $finding/report.txt shows nothing"
    fi
done

# The place is that of the fault, through a handler, a shell that hides the exit code, and a pipe.
# shellcheck disable=SC2016
expect_exit 1 "$PERFUZZ" data fuzz --seed 1 --runs 100 --jobs 2 --out shell --json -- sh -c '"$0" null,handler | cat' "$mock"
expect_equal "$(titles shell)" "SIGSEGV in store_through_null"
expect_text stdout '"runs":100,'

# No valid file sets this one off, and repairing the sizes would lose it while shrinking.
expect_exit 1 "$PERFUZZ" data fuzz --seed 1 --runs 300 --out size -- "$mock" trusting @@
expect_equal "$(titles size)" "SIGSEGV in store_through_null"
expect_no_text size/summary.json '"repeats":false'

expect_exit 1 "$PERFUZZ" data fuzz --seed 1 --runs 24 --timeout 1 --memory 64 --shrink-time 0 --out limits -- "$mock" spin,hoard @@
expect_equal "$(titles limits | sed 's/memory.*/memory/' | uniq)" "hang in main
out of memory"

# A sound parser gives no finding, although it refuses many inputs. So does our own.
expect_exit 0 "$PERFUZZ" data fuzz --seed 1 --runs 200 --out sound -- "$mock" none @@
expect_text stdout "Nothing found."
expect_no_text sound/summary.json '"rejected":0,'
expect_exit 0 "$PERFUZZ" data fuzz --seed 1 --runs 40 --out own -- "$PERFUZZ" data dump --json @@
