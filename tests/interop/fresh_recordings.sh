#!/usr/bin/env bash
# What perf records now, in each of its modes, reads the same here. What we write, perf reads.
# shellcheck source=tests/interop/recording.sh
source "$(dirname "$0")/recording.sh"
# shellcheck source=tests/interop/samples.sh
source "$SOURCE_DIR/tests/interop/samples.sh"
need_recording

# agrees FILE: leaves our samples in the file "ours".
agrees() {
    our_samples "$1" --time-order >ours || fail "cannot read $1"
    [[ -s ours ]] || fail "$1 has no samples"
    [[ ! -s stderr ]] || fail "$1 gives a warning"
    cut -d' ' -f2 ours | sort -cn || fail "$1 is not in time order"
    perf_samples "$1" >theirs || fail "perf does not read $1: $(<perf.errors)"
    expect_same_samples ours theirs "$1"
}

perf_reads_all_copies() {
    local form order
    for form in file pipe; do
        for order in little big; do
            perf_reads_copy "$1" "$form" "$order"
            expect_equal "$("$BUILD_DIR/tests/interop/checksum" copy.data)" "$("$BUILD_DIR/tests/interop/checksum" "$1")"
        done
    done
}

record calls.data -g -e cpu-clock -e page-faults:u -d --sample-cpu
agrees calls.data
perf_reads_all_copies calls.data

# Names, threads and maps survive too, which perf script's ordinary output depends on.
script_fields=comm,pid,tid,time,event,period,ip,sym,dso
"$PERF" script -i calls.data -F "$script_fields" --ns >original
expect_text original spin
expect_exit 0 "$PERFUZZ" data convert calls.data -o big.data --byte-order big
"$PERF" script -i big.data -F "$script_fields" --ns 2>stderr | diff original - >stdout || fail "big.data differs"
"$PERF" script -i calls.data -G -F pid,tid,time,period,ip --ns |
    awk '{ sub(/\./, "", $2); sub(/^0+/, "", $2); print $1, substr($2, 1, length($2) - 1), $3, $4 }' >theirs
cut -d' ' -f1-4 ours >brief
expect_same_samples brief theirs "perf script's fields"

record group.data -g -e '{cpu-clock:u,page-faults:u}:S' --no-inherit
agrees group.data
perf_reads_all_copies group.data

record dwarf.data -e cpu-clock:u --call-graph dwarf,1024 --intr-regs -F 1000
agrees dwarf.data
perf_reads_copy dwarf.data file big

# A small ring makes many compressed records.
for level in 1 7 22; do
    record packed.data -g -e cpu-clock:u "--compression-level=$level" -m 16
    agrees packed.data
done
perf_reads_copy packed.data file little

record - -g -e cpu-clock:u >piped.data
agrees piped.data
perf_reads_copy piped.data file little
record - -g -e cpu-clock:u -z | tee piped.data | "$PERFUZZ" data stats - >stdout
agrees piped.data

record threads.data -g -e cpu-clock:u --threads
agrees threads.data
perf_reads_copy threads.data file little

"$PERF" stat record -o stat.data -e task-clock:u,page-faults:u ./workload 1 2>stderr
# Only the unscaled count, as perf does not swap the bytes of an event's scale.
page_faults() {
    "$PERF" stat -x, report -i "$1" 2>&1 | awk -F, '/page-faults/ { print $1 }'
}
expect_exit 0 "$PERFUZZ" data dump --type stat stat.data
expect_text stdout " value=$(page_faults stat.data) "
for order in little big; do
    expect_exit 0 "$PERFUZZ" data convert stat.data -o copy.data --byte-order "$order"
    expect_equal "$(page_faults copy.data)" "$(page_faults stat.data)"
done

# A killed recording has no size in its header, and perf reads it once it is repaired.
"${RECORD[@]}" -g -e cpu-clock:u -m 1 -o killed.data ./workload 400 2>stderr &
recorder=$!
until [[ -f killed.data && $(stat -c %s killed.data) -gt 30000 ]]; do
    kill -0 "$recorder" || fail "perf record ended early"
    sleep 0.01
done
kill -KILL "$recorder"
wait "$recorder" 2>/dev/null || true
our_samples killed.data >ours
expect_text stderr warning
(($(wc -l <ours) > 50)) || fail "too few samples are recovered"
perf_reads_copy killed.data file little
