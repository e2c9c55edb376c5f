#!/usr/bin/env bash
# perf agrees that the crafted files are what they claim, and we read what it records and counts.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need perf
export HOME=$SCRATCH

for file in dwarf lbr; do
    perf script -G -F time,ip --ns -i "$SOURCE_DIR/corpus/data/$file.data" >stdout 2>stderr
    expect_text stdout '0.000001002:'
done

perf stat record -o stat.data -e task-clock:u -- true 2>stderr || skip "perf may not count here"
expect_exit 0 "$PERFUZZ" data dump stat.data
expect_text stdout 'text="msec"'
expect_text stdout 'STAT_ROUND'
expect_exit 0 "$PERFUZZ" data check stat.data

perf record -q -N --threads -z -e cpu-clock:u -o threads -- \
    bash -c 'for ((i = 0; i < 30000; i++)); do :; done'
samples=$(perf script -F time -i threads | wc -l)
((samples > 0)) || fail "perf recorded nothing"
expect_exit 0 "$PERFUZZ" data check threads
expect_text stdout ", $samples samples"
