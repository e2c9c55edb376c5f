#!/usr/bin/env bash
# No output replaces an input, under any name, or a file that the user did not name as one.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

# keeps FILE CODE ARGUMENT...: the command is refused, names the file, and leaves it as it was.
keeps() {
    cp "$1" before
    expect_exit "$2" "$PERFUZZ" "${@:3}"
    expect_text stderr "$1"
    cmp before "$1" || fail "$1 has changed"
}

cp "$SOURCE_DIR/corpus/minimal.data" a.data
cp "$SOURCE_DIR/corpus/data/long_attr.data" b.data
keeps b.data 2 data convert ./*.data
expect_exit 0 "$PERFUZZ" data convert a.data new
expect_exit 0 "$PERFUZZ" data convert b.data -o new
ln a.data hard
keeps hard 2 data convert - -o hard <a.data
expect_exit 2 bash -c '"$@" >>hard' - "$PERFUZZ" data convert a.data -o -

keeps a.data 2 data export -o a.data b.data
echo 'ffffffff81000000 T _text' >kallsyms
keeps kallsyms 2 data export b.data --kallsyms kallsyms -o kallsyms

"$PERFUZZ" prog gen >one.prog
ln one.prog hard.c && ln -s one.prog soft.c
for output in one.prog hard.c soft.c; do keeps "$output" 2 to-c one.prog -o "$output"; done

cp -r "$SOURCE_DIR/corpus/version-1" campaign
cp -r campaign/findings/panic-* finding
for file in finding/{finding.txt,repro.prog,repro.c,console.log,report.txt,programs/*}; do
    keeps "$file" 2 to-c finding --rounds 7 -o "$file"
done
rm finding/repro.c
for output in finding/{mine.c,mine.c,repro.c,repro.c}; do
    expect_exit 0 "$PERFUZZ" to-c finding -o "$output"
    expect_text "$output" 'int main('
done

mkdir -p campaign/gcov/1 objects/kernel/events
echo 'magicversionstamp' | tee campaign/gcov/1/core.gcda >objects/kernel/events/core.gcno
cat >gcov <<'SCRIPT'
#!/bin/sh
echo '{"files":[{"file":"kernel/events/core.c","functions":[],"lines":[{"line_number":1,"count":1}]}]}'
SCRIPT
chmod +x gcov
cover=(cover campaign --objects objects --gcov ./gcov)
for file in campaign/{summary.json,counters.txt,gcov/1/core.gcda} objects/kernel/events/core.gcno; do
    keeps "$file" 2 "${cover[@]}" --lcov "$file"
    keeps "$file" 2 "${cover[@]}" --html "$file"
done
for _ in 1 2; do expect_exit 0 "$PERFUZZ" "${cover[@]}" --lcov campaign/lines --html campaign/page; done
keeps campaign/lines 2 "${cover[@]}" --lcov campaign/lines --html ./campaign/lines

for _ in 1 2; do expect_exit 0 "$PERFUZZ" data gen --out made; done
edited=$(echo made/*)
echo edited >>"$edited"
keeps "$edited" 1 data gen --out made
