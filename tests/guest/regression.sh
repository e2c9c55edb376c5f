#!/usr/bin/env bash
# The committed kernel corpus passes, and perf reads what its rings held.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"
need perf

expect_exit 0 "$PERFUZZ" repro "$SOURCE_DIR/corpus/kernel" --kernel "$KERNEL" --save-rings rings
programs=("$SOURCE_DIR"/corpus/kernel/*.prog)
expect_equal "$(head -n 2 stdout | xargs)" "KTAP version 1 1..${#programs[@]}"
expect_equal "$(grep -c '^ok ' stdout)" "${#programs[@]}"

compared=0
for recording in rings/*.data; do
    expect_exit 0 "$PERFUZZ" data stats --json "$recording"
    samples=$(jq .samples stdout)
    # An older perf refuses the attr bits that it does not know.
    if ((samples && compared < 20)) && perf report --stats -i "$recording" >stats 2>/dev/null; then
        expect_equal "$(awk '$1 == "SAMPLE" { print $3; exit }' stats)" "$samples"
        compared=$((compared + 1))
    fi
done
((compared >= 10)) || fail "perf read only $compared recordings"

expect_exit 0 "$PERFUZZ" repro "${programs[0]}" --kernel "$KERNEL" --json
expect_json stdout '.result == "ok" and .runs == 1'
