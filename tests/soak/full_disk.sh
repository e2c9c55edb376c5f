#!/usr/bin/env bash
# A disk that fills, at whatever point, ends the run with a clear error. Nothing is lost, and it resumes.
if [[ ${1:-} != inside ]] && unshare -rm true 2>/dev/null; then exec unshare -rm bash "$0" inside; fi
# shellcheck source=tests/soak/fake.sh
source "$(dirname "$0")/fake.sh"
[[ ${1:-} == inside ]] || skip "this user cannot have a mount namespace"
mkdir disk
mount -t tmpfs -o size=4k none disk || skip "this user cannot mount a tmpfs"
trap 'umount -l "$SCRATCH/disk"; rm -rf "$SCRATCH"' EXIT

sums() {
    find disk -type f \( -path '*/corpus/*' -o -path '*/findings/*/programs/*' \) ! -path '*/repeats/*' -exec cksum {} + | sort
}

for kib in 4 12 40 150 500 1200 2000; do
    sums >before
    mount -o "remount,size=${kib}k" disk
    "$PERFUZZ" fuzz "${FAKE[@]}" --seed 1 --out disk/out --append fake.crash >stdout 2>stderr && fail "it passed"
    [[ $? =~ ^(1|125)$ ]] || fail "it crashed"
    grep -q 'disk/out.*: No space left on device' stderr || fail "no clear error with $kib KiB"
    expect_equal "$(sums | comm -13 - before)" ''
    expect_equal "$(find disk -name '.partial*' -o -type f -empty)" ''
    [[ ! -e disk/out/summary.json ]] || expect_json disk/out/summary.json '.programs >= 0'
done

mount -o remount,size=100m disk
programs=$(jq .programs disk/out/summary.json)
expect_exit 1 fuzz_until disk/out ".running and .programs > $programs + 300 and .findings != []" --append fake.crash
expect_no_text stderr skipped
