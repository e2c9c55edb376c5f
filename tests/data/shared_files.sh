#!/usr/bin/env bash
# Other projects' recordings give the number of samples that their expected.tsv lists.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

folder=$SOURCE_DIR/../shared/perf-data
[[ -f $folder/expected.tsv ]] || skip "there is no $folder"

count=0
while IFS=$'\t' read -r file samples _ contents _; do
    want=0
    [[ $contents != *trailing-bytes* ]] || want=1
    expect_exit $want "$PERFUZZ" data check "$folder/$file"
    expect_text stdout ", $samples samples"
    expect_exit 0 "$PERFUZZ" data convert --time-order --form pipe --byte-order big "$folder/$file" -o copy
    expect_exit 0 "$PERFUZZ" data stats --json copy
    expect_text stdout "\"big\",\"samples\":$samples,"
    expect_text stdout '"warnings":0,'
    count=$((count + 1))
done < <(tail -n +2 "$folder/expected.tsv")
((count >= 56)) || fail "only $count files"
