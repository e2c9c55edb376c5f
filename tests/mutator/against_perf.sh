#!/usr/bin/env bash
# perf reads the files that the mutator makes from nothing, and counts the same samples.

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need perf
export HOME=$SCRATCH DEBUGINFOD_URLS=

expect_exit 0 "$PERFUZZ" data gen --count 40 --out files
expect_equal "$(find files -type f | wc -l)" 40
for file in files/*; do
    expect_exit 0 "$PERFUZZ" data stats --json "$file"
    ours=$(grep -o '"samples":[0-9]*' stdout | head -n 1)
    # With --stats, perf takes the tracing data in a pipe for records.
    if grep -q HEADER_TRACING_DATA stdout; then
        expect_exit 0 perf script -F tid -i "$file"
        continue
    fi
    expect_exit 0 perf report --stats -i "$file"
    theirs=$(awk '$1 == "SAMPLE" { print $3; exit }' stdout)
    expect_equal "$file \"samples\":${theirs:-0}" "$file $ours"
done

expect_exit 0 "$PERFUZZ" data gen --count 40 --out again
diff -r files again || fail "the same seed gave other files"
expect_exit 0 "$PERFUZZ" data gen --count 40 --mutate 3 --out again
expect_equal "$(find again -type f | wc -l)" 80
expect_exit 2 "$PERFUZZ" data gen
expect_exit 1 "$PERFUZZ" data gen --out stdout/folder
