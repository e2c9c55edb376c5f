#!/usr/bin/env bash
# scripts/fuzz-perf on a real perf, with both engines and as a second reader.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
[[ -n ${PERFUZZ_PERF_TREE:-} ]] || skip "perf is not built; scripts/test --all does that"
need jq afl-fuzz
fuzz_perf=("$SOURCE_DIR/scripts/fuzz-perf" --source "$PERFUZZ_PERF_TREE")
touch started

expect_exit 0 "${fuzz_perf[@]}" --compare 25
expect_text stdout 'agree on 25 of the 25 files'

for engine in libfuzzer afl; do
    code=0
    "${fuzz_perf[@]}" --engine "$engine" --time 3 --seed 1 --seeds "$SOURCE_DIR/corpus/rings" --out "$engine" >stdout 2>stderr || code=$?
    expect_equal "$code" "$(jq '[.findings | length, 1] | min' "$engine/summary.json")"
    expect_exit 0 jq -e '.executions > 7 and .edges > 2000 and .lines["header.c"].reached > 100 and .untested == null' "$engine/summary.json"
    # What is found shows in the ordinary command.
    while read -r folder; do
        sh -c "timeout 5 env $(sed -n 4p "$engine/$folder/report.txt")" >/dev/null 2>said </dev/null || (($? < 124)) || continue
        grep -aq 'Sanitizer\|runtime error' said || fail "the command of $folder shows nothing"
    done < <(jq -r '.findings[] | select(.kind == "crash" and .repeats) | .dir' "$engine/summary.json")
done
expect_equal "$(find "$PERFUZZ_PERF_TREE" -newer started)" ''

expect_exit 125 "$SOURCE_DIR/scripts/fuzz-perf" --source .
expect_text stderr 'is no kernel tree'
expect_exit 2 "$SOURCE_DIR/scripts/fuzz-perf" --time soon
mkdir foreign && echo '{}' >foreign/summary.json
expect_exit 125 "${fuzz_perf[@]}" --out foreign
expect_equal "$(<foreign/summary.json)" '{}'
