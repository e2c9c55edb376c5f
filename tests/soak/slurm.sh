#!/usr/bin/env bash
# scripts/slurm-campaign with a stand-in for sbatch, and the merging of findings by title.
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
PATH=$SOURCE_DIR/tests/support:$PATH
submit=("$SOURCE_DIR/scripts/slurm-campaign" --perfuzz "$PERFUZZ" --kernel image --tasks 2 --time 1 --wait)

out='all, 100%a'
expect_exit 1 "${submit[@]}" --out "$out" --seed 7 --sbatch=--partition=lab --sbatch=--array=1-2 -- "${FAKE[@]:2}" --append fake.crash --no-minimize
expect_text stdout 'panic: a ring was moved'
expect_equal "$(grep -c -e --partition=lab sbatch.log) $(grep -c -e --dependency=afterany: sbatch.log)" '2 1'
expect_equal "$(grep -c -e --array sbatch.log)" 2
expect_equal "$(jq -r .seed "$out"/tasks/*/summary.json | xargs)" '0x7 0x8'
compgen -G "$out/corpus/*.prog" >/dev/null || fail "the shared corpus is empty"
moved='.findings[] | select(.title == "panic: a ring was moved")'
sum=$(jq -s "[.[] | $moved | .count] | add" "$out"/tasks/*/summary.json)
expect_json "$out/summary.json" "[$moved] | length == 1 and .[0].count == $sum and (.[0].campaigns | length) == 2"

# Merging again counts nothing twice, takes a better reproducer, and keeps it and the user's files.
merged=$(echo "$out"/findings/panic-a-ring-*)
notes=(notes.txt .hidden programs/mine.prog repeats/99/notes tries/a/repro.c)
mkdir -p "$merged"/{repeats/99,tries/a,empty}
for file in "${notes[@]}" repeats/99/console.log; do echo mine >"$merged/$file"; done
ln -s absent "$merged/link"
echo theirs >"$out/tasks/2/findings/${merged##*/}/notes.txt"
expect_exit 1 "$PERFUZZ" minimize "$out"/tasks/2/findings/panic-a-ring-* "${FAKE[@]}"
expect_exit 0 "$PERFUZZ" findings merge "$out" "$out"/tasks/* "$out/tasks/1/." "$out/."
expect_json "$out/summary.json" "$moved | .count == $sum and .repro.state == \"minimized\""
for file in "${notes[@]}"; do expect_text "$merged/$file" mine; done
[[ -L $merged/link && -d $merged/empty && ! -e $merged/repeats/99/console.log ]] || fail "$(ls -RA "$merged")"
expect_exit 1 "$PERFUZZ" findings merge "$out" absent "$out/tasks/1"
expect_text stderr 'absent: not a campaign'
expect_json "$out/summary.json" "$moved | .repro.state == \"minimized\""
expect_exit 1 "$PERFUZZ" repro "$out"/findings/panic-a-ring-* "${FAKE[@]}"
expect_exit 1 "$PERFUZZ" findings merge "$out"/tasks/*
expect_text stderr 'holds a campaign'
mkdir alone && cp -r "$out/tasks/2/findings" alone
expect_exit 1 "$PERFUZZ" findings merge alone "$out/tasks/1"
expect_text stderr 'holds a campaign'
diff -r alone/findings "$out/tasks/2/findings" || fail "a folder of findings was changed"
expect_exit 1 "$PERFUZZ" findings merge again "$out"
expect_text stderr 'holds an earlier merge'
mkdir "$out/tasks/1/findings/a" && : >"$out/tasks/1/findings/a/finding.txt"
expect_exit 1 "$PERFUZZ" findings merge again "$out"/tasks/*
expect_text stderr findings/a/finding.txt
expect_json again/summary.json "$moved | .count == $sum"
expect_equal "$(find "$out" again -name '.partial*')" ''

expect_exit 0 "${submit[@]}" --out clean --tasks 1 -- "${FAKE[@]:2}"
expect_exit 125 flock clean/runs/.task-1.lock "${submit[@]}" --out clean --tasks 1 -- "${FAKE[@]:2}"
expect_text clean/runs/2/1.log 'an earlier submission is still at work'
expect_exit 125 "${submit[@]}" --out broken -- --qemu ./absent
expect_text stdout 'task 2 could not test'
expect_exit 2 "${submit[@]}" --out never -- --this-kernel
mkdir theirs && echo '{}' >theirs/summary.json
expect_exit 2 "${submit[@]}" --out theirs
expect_equal "$(ls theirs)" summary.json

# asks REQUEST FUZZ_OPTION...
asks() {
    rm sbatch.log
    expect_exit 125 "${submit[@]}" --out sized --tasks 1 -- --qemu ./absent "${@:2}"
    expect_equal "$(grep -m 2 -e ^--cpus-per-task -e ^--mem sbatch.log | xargs)" "$1"
}
asks '--cpus-per-task=1 --mem=2560M'
asks '--cpus-per-task=12 --mem=17408M' --jobs 3 --cpus 4 --memory 4096
asks '--cpus-per-task=20 --mem=1536M' --jobs=2 --cpus=010 --memory=4096 --memory=0x100
expect_exit 2 "${submit[@]}" --out never -- --memory 4G
expect_exit 2 "${submit[@]}" --out never -- --cpus
