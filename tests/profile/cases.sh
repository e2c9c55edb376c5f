#!/usr/bin/env bash
# Made-up recordings of what other readers have got wrong, as they are and in the other byte order.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
cases=$SOURCE_DIR/tests/profile/cases

# folds_to NAME STACKS [OPTION...]
folds_to() {
    local kernel=() file
    [[ ! -f $cases/$1.kallsyms ]] || kernel=(--kallsyms "$cases/$1.kallsyms")
    for file in "$cases/$1.data" ${swapped:+"$1.data"}; do
        expect_exit 0 "$PERFUZZ" data export --format folded "${kernel[@]}" "$file"
        expect_equal "$(<stdout)" "$2"
    done
}

# Raw data keeps the order of its writer.
folds_to off-cpu 'app;app+0x2000;app+0x1000 5000000000'
expect_text stderr 'no names from /x/app for 1 sample: it is missing; '

for name in branch-counters deferred-leaf long-ksymbol mapping-symbols module; do
    expect_exit 0 "$PERFUZZ" data convert --byte-order big -o "$name.data" "$cases/$name.data"
done
swapped=true
folds_to deferred-leaf 'app;app+0x2000;app+0x1000 1000'
folds_to long-ksymbol 'app;bpf_prog_x 1000'
folds_to mapping-symbols $'app;foo 1000\napp;last 1000'
folds_to module 'app;__x64_sys_x;mod_hot 1000'
for file in "$cases/branch-counters.data" branch-counters.data; do
    expect_exit 0 "$PERFUZZ" data dump "$file"
    expect_text stdout 'counters=0x3}] weight=777'
done
expect_exit 0 "$PERFUZZ" data stats "$cases/simpleperf-event-name.data"
expect_text stdout ' tracer'
