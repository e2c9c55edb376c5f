#!/usr/bin/env bash
# corpus/version-1 is a campaign that perfuzz 0.1.0 wrote. It must open whole in every later release,
# so it is never edited or made anew.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
fixture=$SOURCE_DIR/corpus/version-1

# Each program still prints as it is stored, and so keeps its name.
expect_exit 0 "$PERFUZZ" corpus merge copied "$fixture"
diff -r copied "$fixture/corpus" || fail "a program has changed"
for finding in "$fixture"/findings/*; do
    expect_exit 0 "$PERFUZZ" to-c "$finding"
    expect_exit 0 "$PERFUZZ" prog print "$finding"/{repro,programs/*}.prog
done
expect_exit 1 "$PERFUZZ" repro "$fixture"/findings/panic-* "${FAKE[@]}"
expect_exit 0 "$PERFUZZ" findings merge merged "$fixture"
diff -r merged/findings "$fixture/findings" || fail "a finding has changed"

# resumes FOLDER: every key and every finding is still there, and the totals go on.
resumes() {
    expect_exit 0 fuzz --out "$1" --time 1
    expect_no_text stderr skipped
    jq -e --slurpfile old "$fixture/summary.json" '$old[0] as $old | ($old | keys) - keys == [] and
        .findings == $old.findings and .programs > $old.programs and .boots == $old.boots + 1 and
        .pmus.uprobe == $old.pmus.uprobe' "$1/summary.json" >/dev/null || fail "$1 did not resume whole"
}
cp -r "$fixture" plain
resumes plain

# As an editor on another system saves it: a BOM, CRLF, tabs, capitals and no final newline.
cp -r "$fixture" saved
for file in saved/counters.txt saved/findings/*/{finding.txt,repro.prog}; do
    { printf '\xef\xbb\xbf' && sed -E 's/^([a-z0-9-]+) /\U\1\t/; s/$/\r/' "$file" | head -c -2; } >edited
    mv edited "$file"
done
resumes saved

for file in counters.txt findings/panic-*/finding.txt findings/panic-*/repro.prog; do
    rm -rf newer && cp -r "$fixture" newer
    file=$(compgen -G "newer/$file")
    sed -i '1s/ 1$/ 2/' "$file"
    cp -r newer before
    if [[ $file == *.prog ]]; then command=(repro newer/findings); else command=(fuzz --out newer); fi
    expect_exit 125 "$PERFUZZ" "${command[@]}" "${FAKE[@]}"
    expect_text stderr "$file: line 1: format version 2 needs a newer perfuzz; this one reads up to 1"
    diff -r before newer || fail "the refusal changed the folder"
    rm -r before
done
