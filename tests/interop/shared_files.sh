#!/usr/bin/env bash
# Other projects' recordings, when they lie beside the checkout: each gives the expected number of
# samples, and where perf reads it, the same samples as perf.
# shellcheck source=tests/interop/recording.sh
source "$(dirname "$0")/recording.sh"
# shellcheck source=tests/interop/samples.sh
source "$SOURCE_DIR/tests/interop/samples.sh"

folder=$SOURCE_DIR/../shared/perf-data
[[ -f $folder/expected.tsv ]] || skip "there is no $folder"

files=0 compared=0 samples=0
while IFS=$'\t' read -r name count _; do
    our_samples "$folder/$name" >ours || fail "cannot read $name"
    expect_equal "$name $(wc -l <ours)" "$name $count"
    files=$((files + 1))
    # perf often gives up with exit code 0, so the expected count tells whether it read the file.
    perf_samples "$folder/$name" >theirs || true
    if [[ $(wc -l <theirs) != "$count" ]] || { ((count == 0)) && [[ -s perf.errors ]]; }; then
        echo "perf does not read $name: $(grep -a -m1 . perf.errors)"
        continue
    fi
    expect_same_samples ours theirs "$name"
    compared=$((compared + 1)) samples=$((samples + count))
done < <(tail -n +2 "$folder/expected.tsv")

# Old recordings have short forms of features, which perf must still read in our copies.
for name in quipper/perf.data.{branch-4.14,i686-3.4,raw-3.4,weight_struct}; do
    our_samples "$folder/$name" >ours
    perf_reads_copy "$folder/$name" pipe little
    perf_reads_copy "$folder/$name" file big
done

echo "$files files give the expected count; $compared with $samples samples agree with $("$PERF" version)"
((2 * compared > files)) || fail "perf reads too few of the files to tell"
