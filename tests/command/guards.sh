#!/usr/bin/env bash
# data fuzz keeps the command apart from the user's things, and never passes what it did not test.
# shellcheck disable=SC2016

# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
mock=$BUILD_DIR/tests/command/mock_parser
mkdir home tmp
export HOME=$SCRATCH/home TMPDIR=$SCRATCH/tmp

expect_exit 2 "$PERFUZZ" data fuzz
expect_exit 2 "$PERFUZZ" data fuzz --timeout 0 -- cat
expect_exit 125 "$PERFUZZ" data fuzz -- ./absent @@
expect_text stderr "cannot run ./absent"
expect_exit 125 "$PERFUZZ" data fuzz -- true @@
expect_text stderr "never read its input"
expect_exit 125 "$PERFUZZ" data fuzz -- sh -c 'kill -SEGV $$' @@
expect_text stderr "never read its input"
expect_exit 125 "$PERFUZZ" data fuzz -- sh -c 'cat; echo "unknown option" >&2; exit 3'
expect_text stderr "refused every well-formed file (exit code 3: unknown option)"
expect_exit 125 "$PERFUZZ" data fuzz --seeds absent -- cat
expect_text stderr "absent"
expect_exit 125 "$PERFUZZ" data fuzz --seeds home -- cat
expect_text stderr "there is no file in it"
expect_exit 125 "$PERFUZZ" data fuzz --out stdout/folder -- cat

# Each run has a fresh home and no debuginfod, and what it leaves running is ended.
DEBUGINFOD_URLS=unreachable expect_exit 0 "$PERFUZZ" data fuzz --seed 1 --runs 20 -- sh -c '
    test -z "$DEBUGINFOD_URLS" && mkdir "$HOME/.debug" && cat "${0#--input=}" && rm "${0#--input=}" || exit 1
    setsid sleep 60 &
    echo $! >>strays' --input=@@
expect_text perfuzz-out/data/summary.json '"accepted":20,'
while read -r stray; do
    state=$(cut -d ' ' -f 3 "/proc/$stray/stat" 2>/dev/null) || true
    [[ ${state:-Z} == Z ]] || fail "process $stray is still running"
done <strays

# A seed is run as it is, and never changed. That alone is no test.
mkdir seeds
cp "$SOURCE_DIR/corpus/minimal.data" seeds
expect_exit 125 "$PERFUZZ" data fuzz --runs 1 --seeds seeds -- cmp seeds/minimal.data @@
expect_text stdout '1 accepted'
expect_text stderr 'no mutated input was tried'
expect_no_text stdout 'Nothing found'
expect_exit 0 "$PERFUZZ" data fuzz --runs 40 --seeds seeds/minimal.data -- truncate -s 0 @@
cmp seeds/minimal.data "$SOURCE_DIR/corpus/minimal.data" || fail "the seed changed"

# An endless session keeps others out of its folder, and ends cleanly at a signal.
"$PERFUZZ" data fuzz --time 0 --jobs 2 --out endless -- "$mock" none @@ >stdout 2>stderr &
until grep -qs '"mutated":[1-9]' endless/summary.json; do
    kill -0 $! || fail "it ended by itself"
    sleep 0.1
done
(mkdir second && cd second && expect_exit 125 "$PERFUZZ" data fuzz --runs 30 --out ../endless -- cat)
expect_text second/stderr 'another run is at work here'
kill -TERM $! || fail "it ended by itself"
wait $! || fail "exit code $? after SIGTERM"
expect_text stdout "Nothing found."

expect_equal "$(find home tmp -mindepth 1)" ""
