#!/usr/bin/env bash
# Odd paths, a read-only working folder, a user who is not root, and campaigns that meet in one folder.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"

# Everything is copied, as that user may not be able to read the build folder.
odd="$SCRATCH/a b,c=d 'e' %f"
mkdir "$odd" read-only
cp "$PERFUZZ" "$FAKE_QEMU" image "$odd"
chmod a+rx "$SCRATCH" && chmod 555 read-only && chmod 777 "$odd"
as_user=(env -C read-only "TMPDIR=$odd" sh -c 'exec "$@"' sh)
((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups "${as_user[@]}")
perfuzz=("${as_user[@]}" "$odd/perfuzz")
guest=(--kernel "$odd/image" --qemu "$odd/fake_qemu" --no-check all)

expect_exit 125 "${perfuzz[@]}" fuzz "${guest[@]}" --time 1
expect_text stderr 'cannot create the folder perfuzz-out: Permission denied'
expect_exit 0 "${perfuzz[@]}" doctor "${guest[@]}" --json
expect_json stdout '.machine."working-folder" | .state == "gap" and (.remedy | test("--out"))'
expect_json stdout '.machine.corpus.detail | test("not the command alone")'
expect_exit 1 "${perfuzz[@]}" fuzz "${guest[@]}" --out "$odd/o,1" --corpus "$odd/c 1" --append fake.crash --seed 1 --first
expect_json "$odd/o,1/summary.json" '.findings[0].repro | .state == "minimized" and .operations <= 2'
expect_exit 1 "${perfuzz[@]}" repro "$odd/o,1/findings" "${guest[@]}"
expect_exit 0 "${perfuzz[@]}" findings merge "$odd/m, 1" "$odd/o,1"
expect_equal "$(ls -A read-only)" ''

# What a killed run has left goes, and nothing of the user's with it.
mkdir -p mine/.partials mine/.partial mine/.partial-1-2 mine/{drafts,lost,gcov}
touch -d '2 days ago' mine/.partial{s,,-1-2,-1-2.csv,-1-} mine/{lost,gcov}/notes
program mine/drafts/b.prog <<<'open event=e0 attr type=SOFTWARE config=0x77'
expect_exit 0 fuzz --out mine --unguided --time 1
expect_equal "$(printf '%s\n' mine/.partial* | LC_ALL=C sort | xargs)" "$(echo mine/.partial{,-1-,-1-2.csv,s})"
expect_equal "$(ls mine/drafts) $(grep -rl config=0x77 mine/corpus | wc -l)" 'b.prog 0'
"$PERFUZZ" corpus merge mine/drafts mine/drafts/b.prog >/dev/null
cp mine/drafts/b.prog mine/drafts/0123456789abcdef.prog
expect_exit 0 fuzz --out mine --unguided --time 1
expect_equal "$(cd mine/drafts && echo *) $(grep -rl config=0x77 mine/corpus | wc -l)" '0123456789abcdef.prog b.prog 1'
expect_exit 125 fuzz --out mine --corpus mine/./drafts --time 1
expect_text stderr 'keep the corpus elsewhere'
mkdir -p empty/drafts
expect_exit 0 fuzz --out empty --unguided --time 1
[[ -d empty/drafts ]] || fail "the user's folder is gone"

# refuses FILE CODE COMMAND...: it names the file, and changes nothing in the top folder of that.
refuses() {
    rm -rf before && cp -r "${1%%/*}" before
    expect_exit "${@:2}"
    expect_text stderr "$1: 'perfuzz "
    diff -r before "${1%%/*}" || fail "the refusal changed the folder"
}
for name in summary.json counters.txt boot-failure.log lost/1 gcov/1 gcov-history/0-1 drafts/0123456789abcdef.prog; do
    rm -rf theirs && mkdir -p "$(dirname "theirs/$name")" && echo '{"programs": 3}' >"theirs/$name"
    refuses "theirs/$name" 125 fuzz --out theirs --time 1
done

# No command takes over another's folder.
"$PERFUZZ" findings merge merged mine >/dev/null
"$PERFUZZ" data fuzz --out parser --seed 1 --runs 30 -- cat >/dev/null
refuses merged/summary.json 125 fuzz --out merged --time 1
refuses parser/summary.json 125 fuzz --out parser --time 1
refuses parser/summary.json 1 "$PERFUZZ" findings merge parser mine
refuses merged/summary.json 125 "$PERFUZZ" data fuzz --out merged --runs 30 -- cat
refuses mine/summary.json 125 "$PERFUZZ" data fuzz --out mine --runs 30 -- cat

# A kill can come between a campaign's first two files.
rm empty/counters.txt
expect_exit 0 fuzz --out empty --unguided --time 1

# A build folder takes its own files before any that lie above it.
mkdir -p above/{build/share,share/perfuzz}/scripts
cp "$PERFUZZ" above/build
expect_equal "$(above/build/perfuzz path scripts)" "$(realpath above/build/share/scripts)"

# Of two that start at once on one folder, one runs and the other leaves it alone.
fuzz --out same >first 2>&1 &
first=$!
fuzz --out same >second 2>&1 &
eventually grep -q 'another campaign is running here' first second
eventually has_run same 100
expect_exit 125 "$PERFUZZ" minimize same "${FAKE[@]}"
kill -INT $first $! 2>/dev/null || true
codes=()
for pid in $first $!; do wait "$pid" && codes+=(0) || codes+=($?); done
[[ ${codes[*]} =~ ^(0 125|125 0)$ ]] || fail "exit codes ${codes[*]}"
expect_json same/summary.json '.boots == 1'

# Two with one corpus pass programs to each other while they run.
fuzz --out giver --corpus shared >log 2>&1 &
giver=$!
eventually compgen -G 'shared/*.prog'
expect_exit 0 fuzz_until taker '.modes.corpus.opens > 0' --corpus shared --unguided
kill -INT $giver
wait $giver
