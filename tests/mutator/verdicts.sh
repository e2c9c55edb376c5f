#!/usr/bin/env bash
# What the fuzzing scripts make of each way that an engine can end. The engines are mocks.
# shellcheck disable=SC2016

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

mkdir -p tree/fuzz/harness tree/corpus bin seeds
cp -r "$SOURCE_DIR/scripts" tree
cp "$SOURCE_DIR/fuzz/harness/CMakeLists.txt" tree/fuzz/harness
echo seed | tee seeds/one >tree/corpus/minimal.data
cat >>tree/scripts/lib/fuzz.sh <<'END'
need_fuzz_tools() { :; }
build_fuzz() { :; }
build_engine() { :; }
count_edges() { echo "$(cat "$2/edges" 2>/dev/null || echo 1) 9"; }
END
export PERFUZZ_FUZZ_BUILD=$SCRATCH/built PATH=$SCRATCH/bin:$PATH
fuzz=(tree/scripts/fuzz-parser --harness report --seeds seeds --time 500)

# mock PATH SCRIPT
mock() {
    mkdir -p "$(dirname "$1")"
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

for engine in libfuzzer afl; do
    mock "built/$engine/fuzz/replay-report" '! grep -rq bad "$@"'
done

# A failure to set up is no finding.
TMPDIR=$SCRATCH/absent expect_exit 125 "${fuzz[@]}"
mkdir -p blocked/report/afl.log
expect_exit 125 "${fuzz[@]}" --engine afl --out blocked

# After a time-out that does not replay, fuzzing goes on. One that does is a finding.
mock built/libfuzzer/fuzz/fuzz-report '
    echo "#7 pulse"
    mkdir "$INPUT" || exit 0
    for word; do [[ $word != -artifact_prefix=* ]] || echo "$INPUT" >"${word#*=}timeout-1"; done
    exit 70'
INPUT=good expect_exit 0 "${fuzz[@]}" --out stalled
expect_text stdout "14 executions"
[[ ! -e stalled/report/findings ]] || fail "a stall was saved"
INPUT=bad expect_exit 1 "${fuzz[@]}" --out hung

# A crash in one job ends the others, and an interrupted run keeps its queue.
mock bin/afl-fuzz '
    job=$4/${6/#[0-9]*/default}
    mkdir -p "$job"/{queue,crashes}
    if [[ $6 == job1 ]]; then echo bad >"$job/crashes/id:0"; exit; fi
    echo new >"$job/queue/id:1"
    touch started
    exec sleep 1000'
expect_exit 1 "${fuzz[@]}" --engine afl --jobs 2 --out crashed
rm -f started
"${fuzz[@]}" --engine afl --out stopped >stdout 2>stderr &
until [[ -e started ]]; do sleep 0.05; done
kill -TERM $!
status=0
wait $! || status=$?
expect_equal "$status $(cat stopped/report/corpus/*)" "130 new"

# The benchmark fails on a miss, and measures a changed program anew.
mock built/tools/fuzz/fuzz-dictionary 'echo >"$2"'
mock built/stock/fuzz/fuzz-reader-plain 'echo 5 >"${*: -1}/edges"'
mock built/stock/fuzz/fuzz-reader 'echo 4 >"${*: -1}/edges"'
expect_exit 1 tree/scripts/bench-mutator --runs 1
mock built/stock/fuzz/fuzz-reader 'echo 6 >"${*: -1}/edges"'
expect_exit 0 tree/scripts/bench-mutator --runs 1
expect_text stdout "median edges: 6 with the mutator"
