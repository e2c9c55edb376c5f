#!/usr/bin/env bash
# Exports of fresh recordings, as callgrind_annotate reads them, against perf report.
# shellcheck source=tests/interop/recording.sh
source "$(dirname "$0")/../interop/recording.sh"
need callgrind_annotate jq objcopy
need_recording

export_to_stdout() {
    expect_exit 0 "$PERFUZZ" data export "$@"
}

# annotated OPTION...: "FUNCTION COST" for the workload's functions and the total, from callgrind.out.
annotated() {
    callgrind_annotate --auto=no --threshold=100 --show-percs=no "$@" callgrind.out >annotation 2>stderr
    [[ ! -s stderr ]] || fail "callgrind_annotate complains"
    tr -d , <annotation | sed -n -e 's/^ *\([0-9]*\) .*PROGRAM TOTALS.*/total \1/p' \
        -e 's/^ *\([1-9][0-9]*\) .*\/workload\]:\([a-z][a-z_]*\)\( .*\)\{0,1\}$/\2 \1/p' | sort
}

# reported FILE FIELD: the same from perf report, where the field is period or sample.
# Names with a leading underscore are left out, as perf counts the PLT towards _init.
reported() {
    "$PERF" report -i "$1" --stdio -q --no-children -g none -F "$2,dso,sym" 2>/dev/null |
        awk 'NF { total += $1 } $2 == "workload" && $4 ~ /^[a-z][a-z_]*$/ { print $4, $1 }
             END { printf "total %.0f\n", total }' | sort
}

# agrees_with_report FILE
agrees_with_report() {
    export_to_stdout -o callgrind.out "$1"
    expect_equal "$(annotated)" "$(reported "$1" period)"
    expect_text annotation ":spin"
    export_to_stdout --cost samples -o callgrind.out "$1"
    expect_equal "$(annotated)" "$(reported "$1" sample)"
}

# Samples that carry no period count for the attr's, even where that is a frequency.
record no-period.data -e cpu-clock --no-period -F 997
agrees_with_report no-period.data

record calls.data -g -e cpu-clock
agrees_with_report calls.data

# Inclusive costs count a sample once, however often a function recurs in it.
expect_equal "$(annotated --inclusive=yes | grep -E '^(descend|turn_[a-z]*|spin) ')" "$(
    "$PERF" script -i calls.data -F ip,sym | awk '!NF { split("", seen) }
        $2 ~ /^(descend|turn_[a-z]*|spin)$/ && !seen[$2]++ { count[$2]++ }
        END { for (name in count) print name, count[name] }' | sort
)"

total=$(reported calls.data period | sed -n 's/^total //p')
export_to_stdout --format folded calls.data
expect_equal "$(awk '{ total += $NF } END { printf "%.0f", total }' stdout)" "$total"
grep -qE '^workload;.*;main;(descend;turn_(left|right);){3}descend;spin [0-9]+$' stdout || fail "no whole stack"
export_to_stdout --json - <calls.data
expect_equal "$(jq -s 'map(.period) | add' stdout)" "$total"

# The manual's example, against the same report.
awk '/^```/ { shown = /^```c$/ && ++blocks == 2; next } shown' "$SOURCE_DIR/docs/library.md" >hottest.c
(($(wc -l <hottest.c) < 60)) || fail "the example has grown"
sanitize=()
! nm "$BUILD_DIR/libperfuzz.a" | grep __asan >/dev/null || sanitize=(clang '-fsanitize=address,undefined')
"${sanitize[@]:-cc}" -Wall -Wextra -Werror -I "$SOURCE_DIR/include" hottest.c "$BUILD_DIR/libperfuzz.a" -o hottest
expect_exit 0 ./hottest calls.data
expect_equal "$(awk 'NR == 1 { print $2, $3 }' stdout)" "$(reported calls.data period | awk '$1 == "spin" { print $2, $1 }')"

# With -c, samples have no period of their own.
"$PERF" record -q --no-bpf-event -o counted.data -e cpu-clock:u -c 300000 ./workload 20
export_to_stdout --json counted.data
expect_equal "$(jq -sc 'map(.period / .samples) | unique' stdout)" '[300000]'

# Each counter of a group sample is a column, and folded stacks take one.
record group.data -g -e '{cpu-clock:u,task-clock:u}:S' --no-inherit
for event in cpu-clock task-clock; do
    export_to_stdout -o callgrind.out group.data
    expect_equal "$(annotated --show="${event/-/_}_u" | sed -n 's/^total //p')" "$(
        "$PERF" script -i group.data -G -F event,period |
            awk -v event="$event" 'index($2, event) { total += $1 } END { printf "%.0f", total }'
    )"
done
export_to_stdout --format folded group.data
expect_text stderr "exporting cpu-clock:u only"
export_to_stdout --format folded --event task-clock group.data
expect_no_text stderr only
expect_exit 1 "$PERFUZZ" data export --event cycles group.data
expect_text stderr "cpu-clock:u, task-clock:u"

# Names never come from another build, whether or not the recording has build ids.
record no-ids.data -e cpu-clock:u -g --no-buildid
record mmap-ids.data -e cpu-clock:u -g --buildid-mmap
mkdir empty
for file in calls.data no-ids.data mmap-ids.data; do
    export_to_stdout --format folded --buildid-dir empty "$file"
    expect_text stdout ";spin "
done
mkdir threads
cp no-ids.data threads/data
export_to_stdout --format folded --buildid-dir empty threads
expect_text stdout ";spin "
touch -d 2001-01-01 threads/data
export_to_stdout --format folded --buildid-dir empty threads
expect_text stderr "no names from $PWD/workload for "
mkdir -p "root$PWD"
cp workload "root$PWD"
build_workload -Dspin=impostor -Wl,--build-id=md5 -no-pie
for file in calls.data no-ids.data mmap-ids.data; do
    export_to_stdout --format folded --buildid-dir empty "$file"
    expect_text stderr "no names from $PWD/workload for "
    expect_text stdout ";workload+0x"
    expect_no_text stdout impostor
    export_to_stdout --format folded --buildid-dir empty --symfs root "$file"
    expect_text stdout ";spin "
done
export_to_stdout --format folded calls.data
expect_text stdout ";spin " # from perf's cache

# A stripped binary with a separate debug file.
id=$("$PERF" buildid-list -i calls.data | awk '/workload$/ { print $1 }')
mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
objcopy --only-keep-debug "root$PWD/workload" "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
objcopy --strip-all "root$PWD/workload"
export_to_stdout --format folded --buildid-dir empty --symfs root calls.data
expect_text stdout ";spin "

# No file that gives names is replaced, nor the binary when the cache has a copy of it.
for input in "root$PWD/workload" root/usr/lib/debug/.build-id/*/*.debug; do
    expect_exit 2 "$PERFUZZ" data export --buildid-dir empty --symfs root -o "$input" calls.data
    expect_text stderr "would overwrite the input $input"
done
expect_exit 2 "$PERFUZZ" data export -o workload calls.data
mkdir jit
LC_ALL=C sed "s|$PWD/workload|//anon$(printf '%*s' $((${#PWD} + 3)) '' | sed 's/ /\\x00/g')|g" no-ids.data >jit.data
# The map is that of the process that made the mapping. The first sample may be its child's.
map=jit/perf-$("$PERF" script -i no-ids.data -G -F pid --show-mmap-events | awk '/MMAP.*workload$/ { print $1 }').map
echo '0 ffffffffffff generated' >"$map"
ln "$map" alias
expect_exit 2 "$PERFUZZ" data export --jit-dir jit -o alias jit.data
expect_text stderr "would overwrite the input $map"
expect_text alias ' generated'

# perf lists only the last build id of a path.
build_workload -Dspin=earlier && cp workload replaced
build_workload && cp workload next
"${RECORD[@]}" -e cpu-clock:u -o replaced.data sh -c './replaced 20; mv next replaced; ./replaced 20'
export_to_stdout --format folded replaced.data
expect_text stdout 'replaced;spin '
if [[ $(stat -f -c %T .) =~ ^(ext|xfs|tmpfs) ]]; then expect_text stdout 'replaced;replaced+0x'; fi

# A FIFO where the binary was is not waited for.
rm workload && mkfifo workload
export_to_stdout --format folded --buildid-dir empty calls.data
rm workload

# Addresses and offsets differ in an executable that is not position-independent.
build_workload -no-pie
record fixed.data -e cpu-clock:u
agrees_with_report fixed.data

# Mistakes lose nothing.
ln -s fixed.data link
cp callgrind.out before
expect_exit 2 "$PERFUZZ" data export -o link fixed.data
expect_exit 1 "$PERFUZZ" data export -o callgrind.out before
expect_exit 1 "$PERFUZZ" data export -o callgrind.out --kallsyms before fixed.data
expect_text stderr "before: line 1"
cmp before callgrind.out
expect_exit 1 "$PERFUZZ" data export -o missing/out fixed.data
"$PERF" stat record -o stat.data -e task-clock:u true 2>stderr
expect_exit 1 "$PERFUZZ" data export stat.data
expect_text stderr "no samples"
